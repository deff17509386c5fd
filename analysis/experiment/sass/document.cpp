#include "experiment/sass/document.hpp"

#include "experiment/sass/alignment.hpp"

#include <fmt/core.h>

#include <tuple>

namespace callcost {
namespace {

std::string summary_of(const MarkedCode& code) {
  MarkCounts marks;
  for (const auto& line : code.lines) {
    ++marks[line.mark];
  }
  return code.name + ": " + summary_of_marks(marks);
}

} // namespace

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

} // namespace callcost
