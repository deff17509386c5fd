#pragma once

// The sampling loop of `run`, `audit`, `host` and `phases`.

#include "model/timing.hpp"

#include <functional>
#include <limits>
#include <random>
#include <span>

namespace callcost {

using Indices = std::vector<std::size_t>; // of candidates
using Random = std::mt19937_64;

// Orders from a Williams design. Over one cycle each item takes each place equally often, and
// follows each other item equally often, so neither drift nor what the last kernel left in the
// cache favours one. Each cycle shuffles the items and the rows afresh.
class BalancedOrder {
public:
  BalancedOrder(Indices items, Random& random);

  Indices next();
  [[nodiscard]] std::size_t cycle_length() const;

private:
  Indices items_;
  Indices rows_left_;
  Random& random_;
};

// What differs between the commands: how one observation is taken, and when there are enough.
struct Sampler {
  // Observes each active candidate once more, in rounds drawn from `order`. `taken` observations
  // came before. Returning false ends the sampling.
  std::function<bool(const Indices& active, BalancedOrder& order, std::size_t taken)> observe;
  // The candidates that go on from the checkpoint at `taken` observations to the one at `next`.
  std::function<Indices(const Indices& active, std::size_t taken, std::size_t next)> still_needed;
};

// Observes all the candidates up to the first of `stops`, and then those that are still needed up
// to each later one.
void run_sampling_loop(const Sampler& sampler, std::size_t candidates,
                       std::span<const std::size_t> stops, Random& random);

// Candidates that are short enough for one observation to hold many rounds: kernels and calls.
class Bench {
public:
  virtual ~Bench() = default;
  // Loads these candidates' modules afresh, in this order, and at other addresses than before.
  virtual void reload(const Indices& order) = 0;
  virtual std::vector<double> time_ns(const Indices& sequence) = 0;
};

struct SamplingBudget {
  double seconds_per_candidate = 0.2;
  double overhead_ns = 0; // what a launch costs beyond the time that it measures
  std::size_t least_loads = 0;
  std::size_t most_loads = std::numeric_limits<std::size_t>::max();
  double warm_up_ns = 30e6; // every candidate is launched once, however short this is
};

// The readings of one observation, by candidate. A candidate that has stopped has none.
using ObservationNs = std::vector<std::vector<double>>;

// Adds the control: a second copy of the first baseline, from which the noise floor is measured.
// Returns the index of its original.
std::size_t add_control(std::vector<TimedCandidate>& candidates);

// Runs the sampling loop on a bench, one module load for each observation, until each verdict is
// certain or the checkpoints are used up. The control must be the last candidate.
void sample(Bench& bench, std::vector<TimedCandidate>& candidates, const SamplingBudget& budget,
            Random& random, const std::function<void(const ObservationNs&)>& on_load);

// How many lengths `measure_timer` asks for.
inline constexpr std::size_t probe_lengths = 48;

// `time_ns` times a sequence of waits. Their lengths must rise evenly with the index, from none to
// a few microseconds.
Timer measure_timer(const std::function<std::vector<double>(const Indices&)>& time_ns,
                    Random& random);

} // namespace callcost
