#pragma once

#include "model/job.hpp"
#include "model/saved_result.hpp"

namespace callcost {

struct PlantedSlowdown {
  double intended = 0; // as a fraction of the time
  double measured = 0; // the mean over all trials
  int found = 0;       // trials in which it was called slower
};

// Trials with kernels of one length.
struct LengthCalibration {
  double time_ns = 0;
  int trials = 0;
  int false_alarms = 0; // trials in which an identical copy was called slower or faster
  std::vector<PlantedSlowdown> planted;
  // The smallest planted slowdown that was found in 95% of trials, as every larger one was.
  std::optional<double> resolution;
  double seconds_per_variant = 0; // wall time, the control's and the loading included
  double most_timed_seconds = 0;  // the timed launches of any one variant in any trial
};

struct Calibration : ResultHeader {
  std::string toolkit;
  Device device;
  bool cold_l2 = false;
  std::vector<LengthCalibration> lengths;
};

std::string to_text(const Calibration& calibration);
Calibration parse_calibration(const SavedResult& saved);

} // namespace callcost
