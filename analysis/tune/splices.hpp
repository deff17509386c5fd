#pragma once

// Changes within the lines of a source, so that several can fall on one line.

#include "project/edits.hpp"

namespace callcost {

struct TextPosition {
  std::int64_t line = 0;
  std::size_t column = 0; // the bytes before it on its line

  auto operator<=>(const TextPosition&) const = default;
};

struct Splice {
  Path file;
  TextPosition start;
  TextPosition end;
  std::string text;

  bool operator==(const Splice&) const = default;
};

// Texts that are put in at one place keep their order. Whole lines that several changes need, such
// as an #include, are put in once. Empty if two splices replace the same text.
std::optional<Edits> edits_of(const std::vector<Splice>& splices);

// The line of the user's file from which that line of the spliced file came.
std::int64_t original_line(const std::vector<Splice>& splices, const Path& file, std::int64_t line);

} // namespace callcost
