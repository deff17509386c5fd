#pragma once

// Checks and times trials, in the cheapest way that is faithful for this program.

#include "audit/setup.hpp"
#include "tune/trial.hpp"
#include "tune/tune.hpp"

namespace callcost {

class TrialTimer {
public:
  // Runs the user's program. `own` is as-built, with its program.
  TrialTimer(const TuneSettings& settings, AuditSetup& setup, const Rebuild& own);

  // If so, a trial needs no program, and gets an interval. Otherwise it gets a single run.
  [[nodiscard]] bool replays() const { return replays_; }
  void time(const std::vector<Trial*>& trials);
  // Gives trials that have a program an interval, in place of their single run.
  void race(const std::vector<Trial*>& trials);
  // Times a whole build afresh, and confirms that by whole-program runs. The result has as-built
  // and that build.
  Audit confirm(const Rebuild& whole, double seconds);

  // Rough costs, in seconds: of `time` and of `race` for one build, and of `confirm`.
  [[nodiscard]] double time_cost() const;
  [[nodiscard]] double race_cost() const;
  [[nodiscard]] double confirm_cost() const;

private:
  [[nodiscard]] Audit beside_as_built(const std::vector<const Rebuild*>& builds) const;
  void take_outcomes(Audit& compared, const std::vector<Trial*>& trials);
  void judge_results(AuditedBuild& build) const;

  const TuneSettings& settings_;
  AuditSetup& setup_;
  AuditTiming& timing_;
  AuditedBuild own_; // as-built, with no times
  Path own_program_;
  double run_seconds_ = 0;
  std::optional<double> replay_seconds_; // for one build; empty where replay cannot be used
  bool replays_ = false;
};

} // namespace callcost
