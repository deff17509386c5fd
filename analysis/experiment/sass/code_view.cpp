#include "experiment/sass/code_view.hpp"

#include "experiment/sass/document.hpp"

#include <algorithm>
#include <map>

namespace callcost {
namespace {

// Each distinct line once. Files keep the order in which they were met: the kernel's comes first.
std::vector<QuotedLine> joined_source(const std::vector<Excerpt>& excerpts) {
  std::map<std::string, std::size_t> file_order;
  std::vector<QuotedLine> lines;
  for (const auto& excerpt : excerpts) {
    for (const auto& line : excerpt.source) {
      file_order.emplace(line.file, file_order.size());
      lines.push_back(line);
    }
  }
  std::ranges::sort(
      lines, {}, [&](const QuotedLine& line) { return std::tie(file_order.at(line.file), line); });
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  return lines;
}

} // namespace

CodeView code_view(const std::vector<Excerpt>& excerpts) {
  CodeView view{.legend = legend_of_marks().text};
  std::map<QuotedLine, std::size_t> index;
  for (const auto& line : joined_source(excerpts)) {
    index.emplace(line, view.lines.size());
    view.lines.push_back({line, std::vector<std::int64_t>(excerpts.size())});
  }
  for (const auto& excerpt : excerpts) {
    CodeView::Pane pane{.name = excerpt.variant, .runs = excerpt.runs};
    MarkCounts marks;
    for (auto& run : pane.runs) {
      const auto instructions = std::ranges::count(run.sass, '\n') + 1;
      marks[run.mark] += instructions;
      if (run.source && *run.source < excerpt.source.size()) {
        run.source = index.at(excerpt.source[*run.source]);
        view.lines[*run.source].instructions[view.panes.size()] += instructions;
      } else {
        run.source.reset();
      }
    }
    pane.summary = summary_of_marks(marks);
    view.panes.push_back(std::move(pane));
  }
  return view;
}

} // namespace callcost
