#pragma once

// Cuts a C++ source into its declarations, without expanding a macro. That is enough to lift a
// function out; where it is not, the compiler says so.

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace callcost {

struct SourceItem {
  enum class Kind { directive, function, declaration };
  Kind kind = Kind::declaration;
  std::size_t begin = 0; // offsets in the source
  std::size_t end = 0;
  std::size_t body = 0;            // a function's opening brace
  std::size_t outermost_begin = 0; // of the namespace around it, or its own
  std::vector<std::string> scopes; // as in `namespace a {`, from the outside in
  std::string qualifier;           // "Grid" of `Grid::at`
  std::set<std::string> declares;  // for a #define, the macro
  std::set<std::string> head;      // the words outside any bracket, before a body or a value
  std::set<std::string> mentions;  // every word
};

std::vector<SourceItem> items_of(std::string_view source);

} // namespace callcost
