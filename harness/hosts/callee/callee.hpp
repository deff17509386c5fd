#pragma once

// The two functions that every boundary leads to, unless the callee is a script or a kernel.

#include <cstdint>

namespace callcost {

// As empty as a call can be and still be counted: no caller knows the result without making it.
inline int one() { return 1; }

// Adds in order, as any compiler leaves the loop without fast math.
inline double sum(const double* values, std::int64_t size) {
  double total = 0;
  for (std::int64_t index = 0; index < size; ++index) {
    total += values[index];
  }
  return total;
}

// The same functions in a unit of their own. They are hidden, so that a call to them is direct.
[[gnu::visibility("hidden")]] int plain_one();
[[gnu::visibility("hidden")]] double plain_sum(const double* values, std::int64_t size);

} // namespace callcost
