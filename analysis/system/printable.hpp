#pragma once

#include <string>
#include <string_view>

namespace callcost {

// Whether a byte of UTF-8 is the first of its character.
inline bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

// Replaces control and direction characters, through which a name could drive the terminal or
// pass for another, and bytes that are not UTF-8.
std::string printable(std::string_view text, std::string_view kept = "");

} // namespace callcost
