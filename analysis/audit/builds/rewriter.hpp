#pragma once

// What the builds ask about a project's sources. The rewriter of variants/generator answers.

#include "model/project.hpp"

#include <set>

namespace callcost {

struct SourceLine {
  std::size_t number = 0; // in the original source; 0 for a new line
  std::string text;
};

struct Lifted {
  std::string refusal; // why it cannot be done; then the rest is empty
  std::vector<SourceLine> header;
  std::vector<SourceLine> source; // all that is left of it, and the line that includes the header
  std::set<std::string> header_words;
};

// Lifts a function out of the unit's source and into a header, with the private helpers that it
// needs. `function` is qualified, and has no signature: its overloads move together.
Lifted lift_function(const BuildStep& unit, const std::string& arch, const std::string& function,
                     const std::string& header_name);

} // namespace callcost
