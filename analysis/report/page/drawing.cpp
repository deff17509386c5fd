#include "report/page/drawing.hpp"

#include "model/error.hpp"
#include "system/environment.hpp"
#include "system/installation.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// The launcher names another where the Python that set-up chose has no matplotlib.
Path drawing_python() {
  return environment_variable("CALLCOST_DRAWING_PYTHON", installation().python);
}

std::string draw(const std::string& form, const std::string& json) {
  const TemporaryFolder folder;
  write_file(folder.path() / "input.json", json);
  // matplotlib would read a matplotlibrc in the user's folder.
  return output_of(
      {.arguments = {drawing_python(), "-B",
                     installation().source_root / "analysis/report/draw/draw.py", form},
       .folder = folder.path(),
       .input = folder.path() / "input.json"});
}

} // namespace

void require_matplotlib() {
  const auto python = drawing_python();
  const auto* const probe = "import importlib.util as u; exit(not u.find_spec('matplotlib'))";
  if (!run_process({{python, "-c", probe}}).succeeded()) {
    throw tool_failed(fmt::format("charts need matplotlib, and {} has none", python.string()),
                      fmt::format("Install it with: {}. Or save the result with --json, and draw "
                                  "it elsewhere with `callcost report`.",
                                  quoted_command({python, "-m", "pip", "install", "matplotlib"})));
  }
}

std::string draw_html(const std::vector<Page>& pages) { return draw("html", pages_json(pages)); }

std::string draw_svg(const Chart& chart, const std::string& subtitle) {
  return draw("svg", chart_json(chart, subtitle));
}

} // namespace callcost
