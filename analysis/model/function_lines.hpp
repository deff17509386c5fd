#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace callcost {

using SourceLines = std::set<std::pair<std::string, std::int64_t>>; // each with its file

// The source lines that a function's machine code came from, with those of all inlined into it.
struct FunctionLines {
  std::string name; // demangled
  SourceLines lines;
};

// An instruction that was inlined from such a file gets the line of the user's call instead.
inline bool is_generated(std::string_view file, std::string_view generated_folder) {
  return !generated_folder.empty() && file.substr(0, file.rfind('/')) == generated_folder;
}

} // namespace callcost
