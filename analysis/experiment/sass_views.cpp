#include "experiment/sass_views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>

namespace callcost {
namespace {

// How many lines bear each mark.
using MarkCounts = std::map<std::string, std::int64_t>;

std::string summary_of_marks(MarkCounts marks) {
  marks.erase("begins");
  std::int64_t instructions = 0;
  for (const auto& [mark, count] : marks) {
    instructions += count;
  }
  return fmt::format("{} instructions, of which call {}, set-up {}, save {}, spill {}, local {}.",
                     instructions, marks["call"], marks["set-up"], marks["save"], marks["spill"],
                     marks["local"] + marks["stack"]);
}

Paragraph legend_of_marks() {
  return {"set-up moves an argument or the return address just before a call, or moves the stack "
          "pointer. save keeps a caller's register in memory during a call. spill moves a value "
          "that found no register. local reads or writes an array or an argument in memory. stack "
          "is a spill or a local, where the code does not say which. helper calls one of the "
          "compiler's own routines."};
}

std::string summary_of(const MarkedCode& code) {
  MarkCounts marks;
  for (const auto& line : code.lines) {
    ++marks[line.mark];
  }
  return code.name + ": " + summary_of_marks(marks);
}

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

std::vector<AlignedRow> align(const std::vector<MarkedLine>& left,
                              const std::vector<MarkedLine>& right) {
  // The table of longest common subsequences grows as the product, so later lines pair up in order.
  constexpr std::size_t most_aligned = 8000;
  const std::size_t rows = std::min(left.size(), most_aligned);
  const std::size_t columns = std::min(right.size(), most_aligned);
  std::vector<std::vector<std::uint16_t>> common(rows + 1, std::vector<std::uint16_t>(columns + 1));
  for (std::size_t row = rows; row-- > 0;) {
    for (std::size_t column = columns; column-- > 0;) {
      common[row][column] = left[row].opcode == right[column].opcode
                                ? static_cast<std::uint16_t>(common[row + 1][column + 1] + 1)
                                : std::max(common[row + 1][column], common[row][column + 1]);
    }
  }
  std::vector<AlignedRow> aligned;
  for (std::size_t row = 0, column = 0; row < left.size() || column < right.size();) {
    bool takes_left = row < left.size();
    bool takes_right = column < right.size();
    if (row < rows && column < columns && left[row].opcode != right[column].opcode &&
        common[row + 1][column + 1] < common[row][column]) {
      takes_left = common[row + 1][column] == common[row][column];
      takes_right = !takes_left;
    }
    aligned.emplace_back(takes_left ? &left[row++] : nullptr,
                         takes_right ? &right[column++] : nullptr);
  }
  return aligned;
}

Document sass_document(const MarkedCode& left, const MarkedCode& right) {
  Table table{{{"", Align::right},
               {left.name, Align::left},
               {"", Align::right},
               {right.name, Align::left}}};
  const MarkedLine absent;
  for (const auto& [one, other] : align(left.lines, right.lines)) {
    const auto& [a, b] =
        std::tie(one != nullptr ? *one : absent, other != nullptr ? *other : absent);
    table.rows.push_back({a.mark, a.text, b.mark, b.text});
  }
  return {List{{summary_of(left), summary_of(right)}}, table, legend_of_marks()};
}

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
