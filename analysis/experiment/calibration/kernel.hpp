#pragma once

#include "experiment/calibration/result.hpp"
#include "experiment/measurement.hpp"
#include "stats/verdicts.hpp"

namespace callcost {

// How much the calibration kernel does: the blocks of its grid, and the steps of each thread.
struct Work {
  double blocks = 1;
  double steps = 0;
};

// A kernel's duration, and the slowdowns to add to it, as rising fractions of that duration.
struct KernelDuration {
  double time_ns = 0;
  std::vector<double> planted;
};

// The calibration kernel at any amount of work, through the same harness as any variant.
class CalibrationKernel {
public:
  CalibrationKernel(const Device& device, JobSettings job_settings);

  [[nodiscard]] const std::string& toolkit() const { return settings_.toolkits[0].version; }

  // Measures how much work gives each duration. A list is a baseline, its copy and the slowdowns.
  [[nodiscard]] std::vector<std::vector<Work>>
  tune(const std::vector<KernelDuration>& lengths) const;

  // Each list is a comparison group, whose first work is the baseline of the rest.
  void run(const std::vector<std::vector<Work>>& lists, int repeats,
           const std::function<void(std::size_t, const ComparisonOutcome&)>& take) const;

private:
  [[nodiscard]] std::vector<std::vector<Conclusion>>
  time(const std::vector<std::vector<Work>>& lists) const;

  MatrixSettings settings_;
  Manifest manifest_;
  Matrix matrix_;
  JobSettings job_settings_;
  Row kernel_;
};

// A trial's candidates are the baseline, a copy that is not known to be one, the added slowdowns in
// rising order, and the control. There must be at least one trial.
LengthCalibration score_trials(const std::vector<std::vector<TimedCandidate>>& all_trials,
                               const std::vector<double>& intended, double wall_seconds);

} // namespace callcost
