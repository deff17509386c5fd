#include "experiment/calibration/trials.hpp"

#include "stats/verdicts.hpp"

#include <algorithm>
#include <numeric>

namespace callcost {
namespace {

constexpr double reliable_rate = 0.95;
constexpr std::size_t first_planted = 2;

double timed_seconds(const TimedCandidate& timed) {
  double total_ns = 0;
  for (const auto& load : timed.samples_ns) {
    total_ns = std::accumulate(load.begin(), load.end(), total_ns);
  }
  return total_ns / 1e9;
}

} // namespace

LengthCalibration score_trials(const std::vector<std::vector<TimedCandidate>>& all_trials,
                               const std::vector<double>& intended, double wall_seconds) {
  LengthCalibration length;
  for (const double fraction : intended) {
    length.planted.push_back({fraction});
  }
  for (const auto& candidates : all_trials) {
    const auto conclusions = conclude(candidates);
    const auto verdict = conclusions.at(1).ratio.value().verdict;
    ++length.trials;
    length.time_ns += conclusions[0].timing.value().time_ns;
    length.false_alarms += verdict == Verdict::slower || verdict == Verdict::faster ? 1 : 0;
    for (std::size_t step = 0; step < intended.size(); ++step) {
      const auto& ratio = conclusions.at(first_planted + step).ratio.value();
      length.planted[step].measured += ratio.value - 1;
      length.planted[step].found += ratio.verdict == Verdict::slower ? 1 : 0;
    }
    for (const auto& timed : candidates) {
      length.most_timed_seconds = std::max(length.most_timed_seconds, timed_seconds(timed));
    }
  }
  const double trials = length.trials;
  length.time_ns /= trials;
  length.seconds_per_variant =
      wall_seconds / trials / static_cast<double>(first_planted + intended.size());
  // The resolution is the smallest slowdown that is found reliably, along with all larger ones.
  bool is_reliable = true;
  for (auto planted = length.planted.rbegin(); planted != length.planted.rend(); ++planted) {
    planted->measured /= trials;
    is_reliable = is_reliable && planted->found >= reliable_rate * trials;
    if (is_reliable) {
      length.resolution = planted->measured;
    }
  }
  return length;
}

} // namespace callcost
