#pragma once

#include "model/timing.hpp"
#include "stats/balanced_order.hpp"

#include <functional>
#include <limits>

namespace callcost {

// Anything that can be timed. Indices are those of the candidates.
class Bench {
public:
  virtual ~Bench() = default;
  // Loads these afresh, in this order, and elsewhere than before.
  virtual void reload(const std::vector<std::size_t>& order) = 0;
  virtual std::vector<double> time_ns(const std::vector<std::size_t>& sequence) = 0;
};

struct SamplingBudget {
  double seconds_per_candidate = 0.2;
  double overhead_ns = 0; // what a launch costs beyond the time that it measures
  std::size_t least_loads = 0;
  std::size_t most_loads = std::numeric_limits<std::size_t>::max();
  double warm_up_ns = 30e6; // each is launched once, however short this is
};

// For each of the candidates; empty where it sat out.
using ObservationNs = std::vector<std::vector<double>>;

// Adds the second copy of the first baseline, from which the noise floor is measured.
// Returns the index of its original.
std::size_t add_control(std::vector<TimedCandidate>& candidates);

// Times the candidates in interleaved rounds, load by load, until each verdict is certain or the
// checkpoints are used up. The control must be last.
void sample(Bench& bench, std::vector<TimedCandidate>& candidates, const SamplingBudget& budget,
            Random& random, const std::function<void(const ObservationNs&)>& on_load);

// How many lengths `measure_timer` asks for.
inline constexpr std::size_t probe_lengths = 48;

// `time_ns` times a sequence of waits. Their lengths must rise evenly with the index, from none to
// a few microseconds.
Timer measure_timer(
    const std::function<std::vector<double>(const std::vector<std::size_t>&)>& time_ns,
    Random& random);

} // namespace callcost
