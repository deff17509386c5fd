#include "inspect/budget.hpp"

#include "model/error.hpp"
#include "read/scan.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr std::size_t max_budget_bytes = std::size_t{1} << 20;

} // namespace

Budget read_budget_file(const std::string& path) {
  std::string toml;
  read_pieces(path, [&](std::string_view piece) {
    toml += piece;
    if (toml.size() > max_budget_bytes) {
      throw bad_input(fmt::format("{} is larger than the limit of {} MiB for a budget", path,
                                  max_budget_bytes >> 20),
                      "Check that it is the file you meant.");
    }
  });
  const TemporaryFolder folder;
  write_file(folder.path() / "budget", toml);
  const auto installed = installation();
  const auto finished = run_process(
      {{installed.python, "-I", installed.source_root / "analysis/inspect/toml_to_json.py",
        folder.path() / "budget"}});
  if (!finished.succeeded()) {
    throw bad_input(
        fmt::format("{} is not a TOML budget: {}", path, scan::trimmed(finished.errors, " \n")),
        "Save it as UTF-8, with a [[kernel]] table such as: name = \"*\", and on the next "
        "line, max_registers = 64.");
  }
  return read_budget(finished.output, path);
}

} // namespace callcost
