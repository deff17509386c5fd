#pragma once

// The part of a slower candidate's extra time that one timed step accounts for.

#include "model/timing.hpp"

#include <cmath>

namespace callcost {

struct MeasuredShare {
  // A share whose margin is wider than this is not reported.
  static constexpr double widest_margin = 1.0 / 3;

  double fraction = 0;
  double margin = 0; // half of the 95% interval

  // A control that is further from the slower candidate than the baseline is has a cost of its own,
  // which that candidate does not pay. It is no model of the candidate, nor is one built on it.
  [[nodiscard]] bool is_plausible(double unexplained) const {
    return std::abs(unexplained - fraction) <= 1 + widest_margin;
  }
  [[nodiscard]] bool is_known(double unexplained) const {
    return is_plausible(unexplained) && margin <= widest_margin;
  }
};

// `overhead` and `start` are ratios to the baseline, and `step` is the ratio to the step's start.
inline MeasuredShare share_of(const Ratio& overhead, double start, const Ratio& step) {
  const double whole = overhead.value - 1;
  const double fraction = (step.value - 1) * start / whole;
  return {fraction, std::hypot((step.high - step.low) / 2 * start / whole,
                               fraction * (overhead.high - overhead.low) / 2 / whole)};
}

} // namespace callcost
