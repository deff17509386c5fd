#pragma once

#include <optional>
#include <string>
#include <vector>

namespace callcost {

enum class Verdict { same, slower, faster, undecided };

// One list of readings for each observation: a module load, or a fresh process. Observations with
// the same index, in candidates that were timed together, were interleaved with each other.
using SamplesNs = std::vector<std::vector<double>>;

// What was measured of the clock that took some samples.
struct Timer {
  double tick_ns = 0;
  // Launches begin anywhere within a tick, so the mean of many readings is finer than the tick.
  bool is_dithered = false;
  double empty_launch_ns = 0; // what it reads for a kernel that does nothing
};

// One of the variants, builds or calls that were timed together.
struct TimedCandidate {
  std::string name;
  std::size_t baseline = 0;  // a candidate's index; its own where it is compared with nothing
  bool is_identical = false; // known to be the same as its baseline, so any difference is noise
  SamplesNs samples_ns;
  std::optional<Timer> timer; // empty where it was not measured
};

struct Ratio {
  std::string to;
  double value = 1;
  double low = 1; // of the 95% interval
  double high = 1;
  Verdict verdict = Verdict::undecided;
};

struct Timing {
  double time_ns = 0;
  double low_ns = 0; // of the 95% interval
  double high_ns = 0;
  // How far apart identical copies appeared beside this row, as a fraction of their time.
  double noise_floor = 0;
  SamplesNs samples_ns;
  std::optional<double> tick_ns; // the timer's, where it was measured
};

} // namespace callcost
