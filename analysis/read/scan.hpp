#pragma once

// Small steps over text, for the readers' grammars. A `take` advances only if it succeeds.

#include "model/kernel.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string_view>

namespace callcost::scan {

inline constexpr std::size_t nowhere = std::string_view::npos;

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline bool is_word(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != nowhere;
}

inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> known) {
  return std::ranges::find(known, word) != known.end();
}

inline std::string_view trimmed(std::string_view text, std::string_view margin = " \t\r") {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(margin)));
  return text.substr(0, text.find_last_not_of(margin) + 1);
}

inline bool take(std::string_view& text, std::string_view expected) {
  const bool found = text.starts_with(expected);
  text.remove_prefix(found ? expected.size() : 0);
  return found;
}

template <typename Test> std::string_view take_while(std::string_view& text, Test test) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, test));
  text.remove_prefix(taken.size());
  return taken;
}

// Also passes the separator, and takes everything if there is none.
inline std::string_view take_until(std::string_view& text, char separator) {
  const auto taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

// No figure of a kernel outgrows 32 bits, so sums of those that are taken cannot overflow.
inline OptionalCount take_number(std::string_view& text, int base = 10) {
  std::uint32_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number, base);
  if (failure != std::errc()) {
    return std::nullopt;
  }
  text = {end, text.end()};
  return number;
}

} // namespace callcost::scan
