#pragma once

#include "model/experiment.hpp"

#include <functional>

namespace callcost {

// long double holds every 64-bit integer, and has digits to spare over double.
using Number = long double;

Number read_number(const std::byte* element, const Field& field);
// The value must be finite.
void write_number(std::byte* element, const Field& field, Number value);

// The bits of a floating-point field's infinity. Any larger magnitude is a NaN.
std::uint64_t infinity_bits(const Field& field);

// Looks random, and is the same on every run and for any number of threads.
std::uint64_t scrambled(std::uint64_t value);

// Splits [0, count) among the processor's threads.
void in_parallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work);

} // namespace callcost
