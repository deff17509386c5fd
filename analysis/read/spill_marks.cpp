#include "read/spill_marks.hpp"

#include "read/elf_bytes.hpp"

#include <algorithm>

namespace callcost {
namespace {

constexpr std::uint8_t toolkit_attribute = 0x37;
constexpr std::uint8_t annotations_attribute = 0x55;
constexpr std::uint32_t first_marking_toolkit = 130;
constexpr std::uint32_t spill_annotation = 1;

} // namespace

std::optional<std::vector<std::uint32_t>> spill_marks_in(std::string_view attributes) {
  std::vector<std::uint32_t> addresses;
  bool toolkit_marks = false;
  bool understood = true;
  elf::each_attribute(attributes, [&](std::uint8_t number, std::string_view value) {
    if (number == toolkit_attribute && value.size() >= 4) {
      toolkit_marks = elf::value_at<std::uint32_t>(value, 0) >= first_marking_toolkit;
    }
    if (number != annotations_attribute) {
      return;
    }
    // The marks are pairs of a kind and an address. An unknown kind may have another size.
    for (std::size_t at = 0; at + 8 <= value.size(); at += 8) {
      understood &= elf::value_at<std::uint32_t>(value, at) == spill_annotation;
      addresses.push_back(elf::value_at<std::uint32_t>(value, at + 4));
    }
  });
  std::ranges::sort(addresses);
  return toolkit_marks && understood ? std::optional(std::move(addresses)) : std::nullopt;
}

} // namespace callcost
