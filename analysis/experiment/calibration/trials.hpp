#pragma once

#include "experiment/calibration/result.hpp"

namespace callcost {

// A trial's candidates are the baseline, a copy that is not known to be one, the added slowdowns in
// rising order, and the control. There must be at least one trial.
LengthCalibration score_trials(const std::vector<std::vector<TimedCandidate>>& all_trials,
                               const std::vector<double>& intended, double wall_seconds);

} // namespace callcost
