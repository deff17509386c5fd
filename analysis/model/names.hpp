#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace callcost {

// Opens the brackets of a name whose signature the demangler cannot read.
inline constexpr const char* still_mangled = "(mangled: ";

// Matches as a shell does, except that `*` and `?` match slashes too.
bool matches_glob(const std::string& pattern, const std::string& name);

// Up to `most` of the known names, nearest first, for a "did you mean".
std::vector<std::string> nearest_names(const std::string& typed, std::vector<std::string> known,
                                       std::size_t most = 3);

// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& names, const std::string& conjunction = "and");

// A hash of sixteen hexadecimal digits.
std::string short_hash(std::string_view text);

// The item of that name, or null.
template <typename Items> auto* find_named(Items& items, const std::string& name) {
  for (auto& item : items) {
    if (item.name == name) {
      return &item;
    }
  }
  return static_cast<decltype(items.data())>(nullptr);
}

} // namespace callcost
