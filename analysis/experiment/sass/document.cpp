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
  return fmt::format("{} instructions; call {}, set-up {}, save {}, spill {}, local {}.",
                     instructions, marks["call"], marks["set-up"], marks["save"], marks["spill"],
                     marks["local"] + marks["stack"]);
}

Paragraph legend_of_marks() {
  return {"set-up: moves of arguments and of the return address just before a call, and "
          "moves of the stack pointer. save: a callee keeping its caller's register. "
          "spill: a value that found no register. local: an array or an argument in "
          "memory. stack: either of those two. helper: a call of the compiler's own."};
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
