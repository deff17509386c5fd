#pragma once

#include "experiment/calibration/result.hpp"

namespace callcost {

// Each candidates is one trial: the baseline, a copy that is not known to be one, the planted
// slowdowns in rising order, and the control. There must be one or more.
LengthCalibration score_trials(const std::vector<std::vector<TimedCandidate>>& all_trials,
                               const std::vector<double>& intended, double wall_seconds);

} // namespace callcost
