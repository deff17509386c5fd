#include "system/printable.hpp"

#include <bit>

namespace callcost {
namespace {

// The first character's code point and its length in bytes. The length is 0 where the text is not
// UTF-8, since a terminal may take a stray byte for a C1 control.
std::pair<char32_t, std::size_t> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) {
    return {lead, 1};
  }
  if (size == 1 || size > 4 || size > text.size()) {
    return {};
  }
  char32_t code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (starts_character(byte)) {
      return {};
    }
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const char32_t least = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return {code, code < least || code > 0x10FFFF || is_surrogate ? 0 : size};
}

// C0, DEL and C1; the marks, embeddings, overrides and isolates that reorder a line; and the line
// and paragraph separators.
bool drives_terminal(char32_t code) {
  return code < ' ' || (code >= 0x7F && code <= 0x9F) || code == 0x061C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x206F);
}

} // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string result;
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    const bool is_replaced = drives_terminal(code) && kept.find(text[0]) == std::string_view::npos;
    result += size == 0 ? "\uFFFD" : is_replaced ? " " : text.substr(0, size);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return result;
}

} // namespace callcost
