#include "schedule/scheduler.hpp"

#include "stats/ticks.hpp"
#include "stats/verdicts.hpp"

#include <algorithm>
#include <numeric>

namespace callcost {
namespace {

// A short kernel is charged as if it took this long. Its budget would buy hundreds of rounds for
// each load, and those add little: the load's own bias does not average out.
constexpr double least_charge_ns = 125e3;
// A long kernel overruns its budget even at one round a load. Past this factor it gets no further
// checkpoint, and may stay undecided.
constexpr double most_overrun = 5;

using Indices = std::vector<std::size_t>;

// Brings the clocks up, and learns roughly what a launch of each costs.
std::vector<double> warm_up(Bench& bench, const Indices& all, const SamplingBudget& budget) {
  bench.reload(all);
  std::vector<double> cost_ns;
  for (double spent_ns = 0; spent_ns <= budget.warm_up_ns;) {
    cost_ns = bench.time_ns(all);
    for (double& cost : cost_ns) {
      cost += budget.overhead_ns;
      spent_ns += cost;
    }
  }
  return cost_ns;
}

// The first launch of a load finds no code in the caches, and is not kept.
ObservationNs time_module_load(Bench& bench, Indices active, const Indices& rounds,
                               BalancedOrder& order, Random& random) {
  std::ranges::shuffle(active, random);
  bench.reload(active);
  std::ranges::shuffle(active, random);
  Indices sequence = active;
  std::size_t most_rounds = 0;
  for (const auto index : active) {
    most_rounds = std::max(most_rounds, rounds[index]);
  }
  for (std::size_t round = 0; round < most_rounds; ++round) {
    std::ranges::copy_if(order.next(), std::back_inserter(sequence),
                         [&](std::size_t index) { return round < rounds[index]; });
  }
  const auto times = bench.time_ns(sequence);
  ObservationNs load(rounds.size());
  for (std::size_t place = active.size(); place < sequence.size(); ++place) {
    load[sequence[place]].push_back(times[place]);
  }
  return load;
}

// The undecided, with their baselines and the control.
Indices still_needed(const std::vector<TimedCandidate>& candidates, const Indices& active,
                     const std::function<bool(std::size_t)>& can_afford) {
  const auto conclusions = conclude(candidates);
  const auto is_active = [&](std::size_t index) { return std::ranges::count(active, index) > 0; };
  Indices needed;
  for (const auto index : active) {
    const auto baseline = candidates[index].baseline;
    if (!conclusions[index].is_certain && is_active(baseline) && can_afford(index)) {
      needed.insert(needed.end(),
                    {index, baseline, candidates.size() - 1, candidates.back().baseline});
    }
  }
  std::ranges::sort(needed);
  needed.erase(std::unique(needed.begin(), needed.end()), needed.end());
  return needed;
}

} // namespace

std::size_t add_control(std::vector<TimedCandidate>& candidates) {
  std::size_t original = 0;
  while (candidates[original].baseline != original) {
    original = candidates[original].baseline;
  }
  candidates.push_back({candidates[original].name + " (second copy)",
                        original,
                        true,
                        {},
                        candidates[original].timer});
  return original;
}

void sample(Bench& bench, std::vector<TimedCandidate>& candidates, const SamplingBudget& budget,
            Random& random, const std::function<void(const ObservationNs&)>& on_load) {
  Indices active(candidates.size());
  std::iota(active.begin(), active.end(), 0);
  const auto cost_ns = warm_up(bench, active, budget);
  const double budget_ns = budget.seconds_per_candidate * 1e9;

  Indices rounds;
  for (const double cost : cost_ns) {
    const double launches =
        budget_ns / static_cast<double>(checkpoints.back()) / std::max(cost, least_charge_ns);
    rounds.push_back(static_cast<std::size_t>(std::max(launches - 1, 1.0)));
  }
  // A candidate of like cost sits in all its baseline's rounds, or they would not meet the same
  // neighbours.
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const auto baseline = candidates[index].baseline;
    if (cost_ns[index] < 2 * cost_ns[baseline]) {
      rounds[index] = rounds[baseline];
    }
  }

  std::size_t loads = 0;
  for (const std::size_t checkpoint : checkpoints) {
    if (loads > 0 && loads >= budget.least_loads) {
      active = still_needed(candidates, active, [&](std::size_t index) {
        return 2 * cost_ns[index] * static_cast<double>(checkpoint) <= most_overrun * budget_ns;
      });
    }
    if (active.empty()) {
      return;
    }
    BalancedOrder order(active, random);
    for (; loads < std::min(checkpoint, budget.most_loads); ++loads) {
      const auto load = time_module_load(bench, active, rounds, order, random);
      for (const auto index : active) {
        candidates[index].samples_ns.push_back(load[index]);
      }
      on_load(load);
    }
  }
}

Timer measure_timer(const std::function<std::vector<double>(const Indices&)>& time_ns,
                    Random& random) {
  constexpr int rounds = 25;
  Indices lengths(probe_lengths);
  std::iota(lengths.begin(), lengths.end(), 0);
  time_ns(lengths);
  SamplesNs readings(probe_lengths);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(lengths, random);
    const auto times = time_ns(lengths);
    for (std::size_t place = 0; place < lengths.size(); ++place) {
      readings[lengths[place]].push_back(times[place]);
    }
  }
  return timer_from(readings);
}

} // namespace callcost
