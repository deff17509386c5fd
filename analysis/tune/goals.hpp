#pragma once

// The rules by which one trial is better than another. docs/tune.md gives the reasons.

#include "tune/trial.hpp"

namespace callcost {

// The goals `build` and `size` may cost this much of the run time.
inline constexpr double most_slowdown = 0.01;

// A smaller gain, as a fraction, does not earn a change its place.
constexpr double least_gain(Goal goal) { return goal == Goal::size ? 0.005 : 0.01; }

// A trial's figure divided by as-built's, and how far it may be off.
struct Score {
  double value = 1;
  double low = 1;
  double high = 1;
};

// From its interval, or else from a single run. Empty if it has neither.
std::optional<Score> time_score(const AuditedBuild& build);

class Ranking {
public:
  // `is_timed` says whether the trials are run at all.
  Ranking(Goal goal, const AuditedBuild& baseline, bool is_timed)
      : goal_(goal), baseline_(baseline), is_timed_(is_timed) {}

  // Empty for a trial that may not be chosen.
  [[nodiscard]] std::optional<Score> score(const Trial& trial) const;
  // Whether its figure is better by enough, though it may be only noise.
  [[nodiscard]] bool seems_to_beat(const Trial& trial, const Trial& other) const;
  [[nodiscard]] bool beats(const Trial& trial, const Trial& other) const;
  // Of the trials that beat `best`, the smallest change that none beats. `best` if there is none.
  [[nodiscard]] Trial* choose(const std::vector<Trial*>& trials, Trial* best) const;

private:
  Goal goal_;
  const AuditedBuild& baseline_;
  bool is_timed_;
};

} // namespace callcost
