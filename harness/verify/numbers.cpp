#include "verify/numbers.hpp"

#include "system/parallel.hpp"

#include <algorithm>
#include <cmath>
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

// half or bfloat16. g++ 12 has neither as a type on every processor.
class ShortFloat {
public:
  explicit ShortFloat(const Field& field) : fraction_bits_(field.scalar[0] == 'b' ? 7 : 10) {}

  [[nodiscard]] unsigned infinity() const { return 0x7FFFU >> fraction_bits_ << fraction_bits_; }

  [[nodiscard]] Number decode(unsigned bits) const {
    const unsigned magnitude = bits & 0x7FFFU;
    const int exponent = std::max(1, static_cast<int>(magnitude >> fraction_bits_));
    const unsigned significand =
        magnitude - static_cast<unsigned>((exponent - 1) << fraction_bits_);
    const double value = magnitude > infinity()    ? NAN
                         : magnitude == infinity() ? INFINITY
                                                   : std::ldexp(significand, exponent - shift());
    return bits == magnitude ? value : -value;
  }

  // Rounds to the nearest even. A significand that rounds up to the next power carries into the
  // exponent by itself.
  [[nodiscard]] std::uint16_t encode(double value) const {
    const int exponent = value == 0 ? 1 : std::max(1, std::ilogb(value) + shift() - fraction_bits_);
    const auto significand = std::nearbyint(std::ldexp(std::abs(value), shift() - exponent));
    const auto magnitude =
        std::min<double>(infinity(), std::ldexp(exponent - 1, fraction_bits_) + significand);
    return static_cast<std::uint16_t>(static_cast<unsigned>(magnitude) |
                                      (std::signbit(value) ? 0x8000U : 0));
  }

private:
  // The exponent's bias, and the bits of the fraction.
  [[nodiscard]] int shift() const { return (1 << (14 - fraction_bits_)) - 1 + fraction_bits_; }

  int fraction_bits_;
};

bool is_short_float(const Field& field) { return field.is_float() && field.size() == 2; }

} // namespace

std::uint64_t infinity_bits(const Field& field) {
  return field.size() == 2   ? ShortFloat(field).infinity()
         : field.size() == 4 ? 0x7F800000
                             : 0x7FF0000000000000;
}

Number read_number(const std::byte* element, const Field& field) {
  if (is_short_float(field)) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, element + field.offset, sizeof bits);
    return ShortFloat(field).decode(bits);
  }
  return as_stored(field, [&](auto stored) {
    std::memcpy(&stored, element + field.offset, sizeof stored);
    return static_cast<Number>(stored);
  });
}

void write_number(std::byte* element, const Field& field, Number value) {
  if (is_short_float(field)) {
    const auto bits = ShortFloat(field).encode(static_cast<double>(value));
    std::memcpy(element + field.offset, &bits, sizeof bits);
    return;
  }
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
