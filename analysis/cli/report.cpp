#include "cli/command.hpp"

#include "cli/viewers.hpp"
#include "experiment/excerpts.hpp"
#include "experiment/sass_views.hpp"
#include "model/names.hpp"
#include "report/formats.hpp"
#include "report/outputs.hpp"
#include "report/page/drawing.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

const Variant& named_variant(const RunResult& result, const std::string& name) {
  const auto* variant = find_named(result.variants, name);
  if (variant == nullptr) {
    std::vector<std::string> names;
    std::ranges::transform(result.variants, std::back_inserter(names), &Row::name);
    throw bad_input("the result has no variant " + name,
                    fmt::format("Did you mean {}?", listed(nearest_names(name, names), "or")));
  }
  return *variant;
}

Excerpt named_excerpt(const RunResult& result, const std::string& name) {
  for (const auto& group : result.groups) {
    const auto kept = std::ranges::find(group.excerpts, name, &Excerpt::variant);
    if (kept != group.excerpts.end()) {
      return *kept;
    }
  }
  return excerpt_of(named_variant(result, name));
}

// The first, for an empty name.
const Chart& named_chart(const Page& page, const std::string& name, const std::string& origin) {
  std::vector<std::string> names;
  for (const auto& block : page.body) {
    if (const auto* chart = std::get_if<Chart>(&block)) {
      if (name.empty() || chart->name == name) {
        return *chart;
      }
      names.push_back(chart->name);
    }
  }
  throw bad_input(fmt::format("{} has no chart{}{}", origin, name.empty() ? "" : " ", name),
                  names.empty() ? "Leave --svg out." : "Its charts are " + listed(names) + ".");
}

class Report : public Command {
public:
  std::vector<Option> options() override {
    return {{"RESULT", "", &files_, "Results that --json saved", true},
            {"--format", "FORMAT", &format_, listed(document_formats(), "or"), false, 1,
             document_formats()},
            {"--html", "FILE", &html_, "Write one self-contained page, in place of the text"},
            {"--svg", "FILE", &svg_, "Write one of the page's charts, in place of the text"},
            {"--chart", "NAME", &chart_,
             "The chart for --svg, as in ratios/ecef-f32; by default the first"},
            {"--sass", "A B", &pair_, "Show two variants' machine code side by side", false, 2}};
  }

  ExitCode run() override {
    check_options();
    if (html_.empty() && svg_.empty()) {
      Document document;
      for (const auto& file : files_) {
        std::ranges::move(text_of({read_file(file), file}), std::back_inserter(document));
      }
      print(render_as(format_, document));
      return ExitCode::done;
    }
    std::vector<Page> pages;
    pages.reserve(files_.size());
    for (const auto& file : files_) {
      pages.push_back(page_of({read_file(file), file}));
    }
    if (!svg_.empty()) {
      write_drawing(svg_, draw_svg(named_chart(pages[0], chart_, files_[0]), pages[0].subtitle));
    }
    if (!html_.empty()) {
      write_drawing(html_, draw_html(pages));
    }
    return ExitCode::done;
  }

private:
  void check_options() const {
    if (!pair_.empty() && (pair_.size() != 2 || files_.size() != 1)) {
      throw bad_input(
          "--sass takes two variants of one result",
          "For example: callcost report result.json --sass ecef-f32/inline ecef-f32/rdc");
    }
    if (svg_.empty() ? !chart_.empty() : files_.size() != 1) {
      throw bad_input(
          "--svg writes one chart of one result, and --chart says which",
          "For example: callcost report result.json --svg a.svg --chart ratios/ecef-f32");
    }
    check_choice("--format", format_, document_formats());
    if (format_ != document_formats().front() && !(html_.empty() && svg_.empty())) {
      throw bad_input("--format is for the text, which --html and --svg replace",
                      "Leave one of them out.");
    }
    check_outputs(
        {{"--html", html_, OutputFile::Kind::page}, {"--svg", svg_, OutputFile::Kind::chart}},
        files_);
  }

  [[nodiscard]] static RunResult run_in(const SavedResult& saved) {
    if (saved.command != "run") {
      throw bad_input(fmt::format("{} is a result of `callcost {}`", saved.origin, saved.command),
                      "--sass needs a result of `callcost run`.");
    }
    return parse_run_result(saved);
  }

  [[nodiscard]] Document text_of(const SavedResult& saved) const {
    if (pair_.empty()) {
      return text_of_result(saved);
    }
    const auto result = run_in(saved);
    return sass_document(marked_code_of(named_variant(result, pair_[0])),
                         marked_code_of(named_variant(result, pair_[1])));
  }

  [[nodiscard]] Page page_of(const SavedResult& saved) const {
    if (pair_.empty()) {
      return page_of_result(saved);
    }
    const auto result = run_in(saved);
    Page page{"Source and SASS", fmt::format("{} and {}.", pair_[0], pair_[1])};
    page.body = {code_view({named_excerpt(result, pair_[0]), named_excerpt(result, pair_[1])})};
    return page;
  }

  std::vector<std::string> files_;
  std::vector<std::string> pair_;
  std::string format_ = document_formats().front();
  std::string html_;
  std::string svg_;
  std::string chart_;
};

} // namespace

CommandEntry report_command() {
  return {"report",
          "Show saved results again, as text or as a page",
          {"report result.json", "report result.json --format markdown",
           "report run.json host.json --html report.html",
           "report result.json --svg cost.svg --chart ratios/ecef-f32",
           "report result.json --sass ecef-f32/inline ecef-f32/rdc"},
          std::make_unique<Report>()};
}

} // namespace callcost
