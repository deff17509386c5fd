#include "schedule/scheduler.hpp"

#include "stats/ticks.hpp"
#include "stats/verdicts.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>

namespace callcost {
namespace {

// A short kernel is charged as if it took this long. Its budget would buy hundreds of rounds for
// each load, and those add little: the load's own bias does not average out.
constexpr double least_charge_ns = 125e3;
// A long kernel overruns its budget even at one round a load. Past this factor it gets no further
// checkpoint, and may stay undecided.
constexpr double most_overrun = 5;
// A module load runs the set-up kernels, which can take far longer than the launches. No further
// checkpoint is begun if, at the pace of the last load, it would take longer than this.
constexpr std::chrono::seconds longest_checkpoint{60};
// Loading a kernel's code into the caches takes microseconds, which are lost in a launch this long.
constexpr double long_launch_ns = 20e6;

Indices indices_below(std::size_t count) {
  Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// Brings the clocks up, and learns roughly what a launch of each candidate costs.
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

// How many rounds of each module load each candidate takes part in.
Indices rounds_within(double budget_ns, const std::vector<TimedCandidate>& candidates,
                      const std::vector<double>& cost_ns) {
  Indices rounds;
  for (const double cost : cost_ns) {
    const double launches =
        budget_ns / static_cast<double>(checkpoints.back()) / std::max(cost, least_charge_ns);
    rounds.push_back(static_cast<std::size_t>(std::max(launches - 1, 1.0)));
  }
  // A candidate of like cost is in all its baseline's rounds, or the two would not meet the same
  // neighbours.
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const auto baseline = candidates[index].baseline;
    if (cost_ns[index] < 2 * cost_ns[baseline]) {
      rounds[index] = rounds[baseline];
    }
  }
  return rounds;
}

// The first launch of a module load finds no code in the caches, and is not kept unless it is long.
ObservationNs time_module_load(Bench& bench, Indices active, const Indices& rounds,
                               const std::vector<double>& cost_ns, BalancedOrder& order,
                               Random& random) {
  std::ranges::shuffle(active, random);
  Indices sequence = active;
  std::erase_if(sequence, [&](std::size_t index) { return cost_ns[index] >= long_launch_ns; });
  const std::size_t dropped = sequence.size();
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
  for (std::size_t place = dropped; place < sequence.size(); ++place) {
    load[sequence[place]].push_back(times[place]);
  }
  return load;
}

} // namespace

BalancedOrder::BalancedOrder(Indices items, Random& random)
    : items_(std::move(items)), random_(random) {}

// With an odd number of items, each row is needed backwards too.
std::size_t BalancedOrder::cycle_length() const { return items_.size() * (1 + items_.size() % 2); }

Indices BalancedOrder::next() {
  if (rows_left_.empty()) {
    rows_left_ = indices_below(cycle_length());
    std::ranges::shuffle(rows_left_, random_);
    std::ranges::shuffle(items_, random_);
  }
  const std::size_t row = rows_left_.back();
  rows_left_.pop_back();

  const std::size_t count = items_.size();
  Indices order;
  for (std::size_t place = 0; place < count; ++place) {
    // 0, 1, n-1, 2, n-2 ...: each step between neighbours has a different length.
    const std::size_t zigzag = place % 2 == 1 ? (place + 1) / 2 : count - place / 2;
    order.push_back(items_[(zigzag + row) % count]);
  }
  if (row >= count) {
    std::ranges::reverse(order);
  }
  return order;
}

void run_sampling_loop(const Sampler& sampler, std::size_t candidates,
                       std::span<const std::size_t> stops, Random& random) {
  auto active = indices_below(candidates);
  std::size_t taken = 0;
  for (const std::size_t stop : stops) {
    if (taken > 0) {
      active = sampler.still_needed(active, taken, stop);
    }
    for (BalancedOrder order(active, random); taken < stop; ++taken) {
      if (active.empty() || !sampler.observe(active, order, taken)) {
        return;
      }
    }
  }
}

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
  const auto cost_ns = warm_up(bench, indices_below(candidates.size()), budget);
  const double budget_ns = budget.seconds_per_candidate * 1e9;
  const auto rounds = rounds_within(budget_ns, candidates, cost_ns);

  std::chrono::duration<double> last_reload{};
  const auto observe = [&](const Indices& active, BalancedOrder& order, std::size_t taken) {
    auto shuffled = active;
    std::ranges::shuffle(shuffled, random);
    const auto started = std::chrono::steady_clock::now();
    bench.reload(shuffled);
    last_reload = std::chrono::steady_clock::now() - started;
    const auto load = time_module_load(bench, active, rounds, cost_ns, order, random);
    for (const auto index : active) {
      candidates[index].samples_ns.push_back(load[index]);
    }
    on_load(load);
    return taken + 1 < budget.most_loads;
  };
  // The undecided candidates go on, with their baselines and the control.
  const auto still_needed = [&](const Indices& active, std::size_t taken, std::size_t next) {
    if (taken < budget.least_loads) {
      return active;
    }
    if (last_reload * static_cast<double>(next - taken) > longest_checkpoint) {
      return Indices{};
    }
    const auto conclusions = conclude(candidates);
    std::set<std::size_t> needed;
    for (const auto index : active) {
      const auto baseline = candidates[index].baseline;
      if (!conclusions[index].is_certain && std::ranges::count(active, baseline) > 0 &&
          2 * cost_ns[index] * static_cast<double>(next) <= most_overrun * budget_ns) {
        needed.insert({index, baseline, candidates.size() - 1, candidates.back().baseline});
      }
    }
    return Indices(needed.begin(), needed.end());
  };
  run_sampling_loop({observe, still_needed}, candidates.size(), checkpoints, random);
}

Timer measure_timer(const std::function<std::vector<double>(const Indices&)>& time_ns,
                    Random& random) {
  constexpr int rounds = 25;
  auto lengths = indices_below(probe_lengths);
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
