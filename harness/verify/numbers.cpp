#include "verify/numbers.hpp"

#include "system/parallel.hpp"

#include <algorithm>
#include <cstring>

namespace callcost {
namespace {

template <typename Signed, typename Use> auto as_integer(const Field& field, Use use) {
  return field.scalar[0] == 'i' ? use(Signed{}) : use(std::make_unsigned_t<Signed>{});
}

// Calls `use` with a zero of the field's own type.
template <typename Use> auto as_stored(const Field& field, Use use) {
  switch (field.size()) {
  case 1:
    return as_integer<std::int8_t>(field, use);
  case 2:
    return as_integer<std::int16_t>(field, use);
  case 4:
    return field.is_float() ? use(float{}) : as_integer<std::int32_t>(field, use);
  default:
    return field.is_float() ? use(double{}) : as_integer<std::int64_t>(field, use);
  }
}

} // namespace

Number read_number(const std::byte* element, const Field& field) {
  return as_stored(field, [&](auto stored) {
    std::memcpy(&stored, element + field.offset, sizeof stored);
    return static_cast<Number>(stored);
  });
}

void write_number(std::byte* element, const Field& field, Number value) {
  as_stored(field, [&](auto stored) {
    stored = static_cast<decltype(stored)>(value);
    std::memcpy(element + field.offset, &stored, sizeof stored);
  });
}

// SplitMix64's output function.
std::uint64_t scrambled(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

void in_parallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
  const auto parts = std::min<std::size_t>(usable_cores(), 32);
  for_each_in_parallel(parts, parts, [&](std::size_t part) {
    work(count * part / parts, count * (part + 1) / parts);
  });
}

} // namespace callcost
