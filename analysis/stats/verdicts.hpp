#pragma once

// Every rule that turns samples into a verdict. docs/method.md gives the reasons for each.
//
// The rules count observations, which are independent of each other: a module load in `run`, and a
// fresh process in `audit`, `host` and `phases`.

#include "model/timing.hpp"

#include <array>
#include <optional>

namespace callcost {

// The numbers of observations after which sampling may stop. Each checkpoint has its own share of
// the risk, so stopping at whichever one is certain leaves the verdict and the interval valid.
inline constexpr std::array<std::size_t, 3> checkpoints{12, 24, 48};
// Fewer observations than this give no interval.
inline constexpr std::size_t least_observations = 7;
inline constexpr double false_alarm_risk = 0.003;
inline constexpr double interval_risk = 0.05;

// A smaller difference is `same`, and neither `slower` nor `faster`.
inline constexpr double negligible_fraction = 0.0005;
// With no difference found, "same" still needs an interval within this.
inline constexpr double same_within_fraction = 0.01;

struct Conclusion {
  std::optional<Timing> timing; // empty with too few observations for an interval
  std::optional<Ratio> ratio;   // empty also where the candidate is its own baseline
  bool is_certain = false;      // more observations would not be worth their time
};

// Compares candidate `index` with candidate `baseline`, over the observations that both have.
Conclusion compare(const std::vector<TimedCandidate>& candidates, std::size_t index,
                   std::size_t baseline);

// Compares each candidate with its own baseline.
std::vector<Conclusion> conclude(const std::vector<TimedCandidate>& candidates);

// As `compare`, for a sample whose size did not depend on its verdict. Such a sample is also
// decided where no reading of one candidate overlaps the other's.
std::optional<Ratio> compare_once(const TimedCandidate& candidate, const TimedCandidate& baseline);

// For two times that were not taken in the same rounds, so that no paired test applies.
bool is_clearly_faster(const Timing& timing, const Timing& other);

} // namespace callcost
