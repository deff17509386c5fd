#pragma once

// Lifts a function out of its source and into a header, with the private helpers that it needs.

#include <string>
#include <string_view>
#include <vector>

namespace callcost {

struct SourceLine {
  std::size_t number = 0; // in the original source; 0 for a new line
  std::string text;
};

struct Lifted {
  std::string refusal; // why it cannot be done; then the rest is empty
  std::vector<SourceLine> header;
  std::vector<SourceLine> source; // all that is left of it, and the line that includes the header
};

// `function` is qualified, and has no signature: its overloads move together.
Lifted lift_function(std::string_view source, const std::string& function,
                     const std::string& header_name);

} // namespace callcost
