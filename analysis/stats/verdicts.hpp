#pragma once

// From samples to verdicts. docs/method.md gives the reasons for each rule and constant.

#include "model/timing.hpp"

#include <array>
#include <optional>

namespace callcost {

// The numbers of loads after which the samples are looked at. Each checkpoint has its own share of
// the risk, so stopping at whichever one is certain leaves the verdict and the interval valid.
inline constexpr std::array<std::size_t, 3> checkpoints{12, 24, 48};
inline constexpr double false_alarm_risk = 0.003;
inline constexpr double interval_risk = 0.05;

// A difference under this is not worth telling from none.
inline constexpr double negligible_fraction = 0.0005;
// With no difference found, "same" still needs an interval within this.
inline constexpr double same_within_fraction = 0.01;

struct Conclusion {
  std::optional<Timing> timing; // empty with too few loads for an interval
  std::optional<Ratio> ratio;   // empty also where it is compared with nothing
  bool is_certain = false;      // more loads would not be worth their time
};

// `index` against `baseline`, over the loads that both have.
Conclusion compare(const std::vector<TimedCandidate>& candidates, std::size_t index,
                   std::size_t baseline);

// Each against its own baseline.
std::vector<Conclusion> conclude(const std::vector<TimedCandidate>& candidates);

} // namespace callcost
