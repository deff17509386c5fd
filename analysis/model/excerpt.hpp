#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

struct QuotedLine {
  std::string file; // its name alone
  std::int64_t line = 0;
  std::optional<std::string> text; // empty where the file was gone, or newer than the code

  auto operator<=>(const QuotedLine&) const = default;
};

// Neighbouring instructions that come from one line of source and bear one mark.
struct CodeRun {
  std::optional<std::size_t> source; // an index among the source lines
  std::string mark;
  std::string sass; // one instruction on each line
};

// A variant's machine code with its source, kept so that a result can show them anywhere.
struct Excerpt {
  std::string variant;
  std::vector<QuotedLine> source;
  std::vector<CodeRun> runs;
};

} // namespace callcost
