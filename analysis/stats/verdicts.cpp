#include "stats/verdicts.hpp"

#include "stats/signed_rank.hpp"
#include "stats/ticks.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace callcost {
namespace {

constexpr double checkpoint_count = checkpoints.size();
// What any launch costs differs from one CUDA context to the next, by up to this share of an empty
// launch either way. A context takes too long to make for each load to have its own.
constexpr double context_share = 0.03;

// A timer that was not measured is taken at its worst: as coarse as the samples allow, and in step
// with the launches.
Timer timer_of(const std::vector<TimedCandidate>& candidates) {
  if (const auto& measured = candidates.front().timer) {
    return *measured;
  }
  std::vector<double> readings;
  for (const auto& timed : candidates) {
    for (const auto& load : timed.samples_ns) {
      readings.insert(readings.end(), load.begin(), load.end());
    }
  }
  return {smallest_step_ns(std::move(readings)), false};
}

// One logarithm for each observation. The launches of one module load share its addresses and its
// moment, so counting them as independent would call identical code different.
class ObservationLogs {
public:
  // The two times are means of `rounds` readings each.
  void add_ratio(double own_ns, double baseline_ns, std::size_t rounds, const Timer& timer) {
    values_.push_back(std::log(own_ns / baseline_ns));
    margins_.push_back(step(timer, rounds, std::min(own_ns, baseline_ns)) +
                       std::abs(context(timer, own_ns) - context(timer, baseline_ns)));
  }

  void add_time(double own_ns, std::size_t rounds, const Timer& timer) {
    values_.push_back(std::log(own_ns));
    margins_.push_back(step(timer, rounds, own_ns) + context(timer, own_ns));
  }

  [[nodiscard]] std::size_t size() const { return values_.size(); }

  [[nodiscard]] Estimate estimate(double risk) const {
    const auto [centre, low, high] = signed_rank_estimate(values_, risk);
    const double widening = serial_widening(values_);
    const double margin = median(margins_);
    return {centre, centre - widening * (centre - low) - margin,
            centre + widening * (high - centre) + margin};
  }

private:
  // A mean of dithered readings moves in steps of a tick over their number. Other readings can all
  // be off alike, by up to a tick.
  static double step(const Timer& timer, std::size_t rounds, double time_ns) {
    const double steps = timer.is_dithered ? static_cast<double>(rounds) : 1;
    return std::min(timer.tick_ns / steps / time_ns, 1.0);
  }

  static double context(const Timer& timer, double time_ns) {
    return context_share * std::min(timer.empty_launch_ns / time_ns, 1.0);
  }

  std::vector<double> values_;
  // Errors that all the loads can share, and that their spread therefore does not show.
  std::vector<double> margins_;
};

// Each observation gives the ratio of two means, over the rounds that both had. A mean of each
// round's ratio would be biased by a coarse tick.
ObservationLogs log_ratios(const SamplesNs& samples, const SamplesNs& baseline,
                           std::size_t most_loads, const Timer& timer) {
  ObservationLogs logs;
  for (std::size_t load = 0; load < std::min({samples.size(), baseline.size(), most_loads});
       ++load) {
    const std::size_t rounds = std::min(samples[load].size(), baseline[load].size());
    const double own_ns = trimmed_mean({samples[load].data(), rounds}, timer.tick_ns);
    const double baseline_ns = trimmed_mean({baseline[load].data(), rounds}, timer.tick_ns);
    logs.add_ratio(own_ns, baseline_ns, rounds, timer);
  }
  return logs;
}

double farthest(const Estimate& estimate) { return std::max(-estimate.low, estimate.high); }

// How far apart identical copies appeared within that many loads. The longest-running copy,
// which the scheduler keeps running to the end, counts with its whole interval.
double noise_floor(const std::vector<TimedCandidate>& candidates, std::size_t loads,
                   const Timer& timer) {
  double widest_gap = 0;
  ObservationLogs longest;
  for (const auto& timed : candidates) {
    if (!timed.is_identical) {
      continue;
    }
    const auto ratios =
        log_ratios(timed.samples_ns, candidates[timed.baseline].samples_ns, loads, timer);
    if (ratios.size() == loads) {
      widest_gap = std::max(widest_gap, std::abs(ratios.estimate(interval_risk).value));
    }
    if (ratios.size() >= std::max(longest.size(), least_observations)) {
      longest = ratios;
    }
  }
  return longest.size() == 0 ? widest_gap
                             : std::max(widest_gap, farthest(longest.estimate(interval_risk)));
}

// A candidate's time, over the observations that all the candidates share. Clocks drift, so a
// candidate that ran on after the others stopped would get a time that cannot be read against
// theirs.
Timing summarise(const std::vector<TimedCandidate>& candidates, const TimedCandidate& own,
                 const Timer& timer) {
  std::size_t shared = own.samples_ns.size();
  for (const auto& timed : candidates) {
    shared = std::min(shared, std::max(timed.samples_ns.size(), least_observations));
  }
  ObservationLogs logs;
  for (const auto& load : std::span(own.samples_ns).first(shared)) {
    logs.add_time(trimmed_mean(load, timer.tick_ns), load.size(), timer);
  }
  const auto time = logs.estimate(interval_risk / checkpoint_count);
  return {.time_ns = std::exp(time.value),
          .low_ns = std::exp(time.low),
          .high_ns = std::exp(time.high),
          .samples_ns = own.samples_ns,
          .tick_ns = own.timer ? std::optional(own.timer->tick_ns) : std::nullopt};
}

Conclusion compare_with(const Timer& timer, const std::vector<TimedCandidate>& candidates,
                        std::size_t index, std::size_t baseline) {
  const auto& timed = candidates[index];
  if (timed.samples_ns.size() < least_observations) {
    return {};
  }
  Conclusion conclusion{.timing = summarise(candidates, timed, timer), .is_certain = true};
  const auto ratios =
      log_ratios(timed.samples_ns, candidates[baseline].samples_ns, timed.samples_ns.size(), timer);
  if (ratios.size() < least_observations) {
    return conclusion;
  }
  const double floor = noise_floor(candidates, ratios.size(), timer);
  conclusion.timing->noise_floor = std::expm1(floor);
  if (index == baseline) {
    return conclusion;
  }

  const auto shown = ratios.estimate(interval_risk / checkpoint_count);
  const auto strict = ratios.estimate(false_alarm_risk / checkpoint_count);
  const auto excludes_none = [&](const Estimate& estimate) {
    return (estimate.low > 0 || estimate.high < 0) &&
           std::abs(estimate.value) > std::max(floor, negligible_fraction);
  };
  auto verdict = Verdict::undecided;
  if ((timed.is_identical && timed.baseline == baseline) ||
      farthest(strict) <= negligible_fraction) {
    verdict = Verdict::same;
  } else if (excludes_none(strict)) {
    verdict = shown.value > 0 ? Verdict::slower : Verdict::faster;
  } else {
    conclusion.is_certain = false;
    if (!excludes_none(shown) && farthest(shown) <= same_within_fraction) {
      verdict = Verdict::same;
    }
  }
  conclusion.ratio = Ratio{candidates[baseline].name, std::exp(shown.value), std::exp(shown.low),
                           std::exp(shown.high), verdict};
  return conclusion;
}

bool is_always_slower(const TimedCandidate& candidate, const TimedCandidate& other) {
  return std::ranges::min(candidate.samples_ns | std::views::join) >
         std::ranges::max(other.samples_ns | std::views::join);
}

} // namespace

Conclusion compare(const std::vector<TimedCandidate>& candidates, std::size_t index,
                   std::size_t baseline) {
  return compare_with(timer_of(candidates), candidates, index, baseline);
}

std::vector<Conclusion> conclude(const std::vector<TimedCandidate>& candidates) {
  const auto timer = timer_of(candidates);
  std::vector<Conclusion> conclusions;
  conclusions.reserve(candidates.size());
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    conclusions.push_back(compare_with(timer, candidates, index, candidates[index].baseline));
  }
  return conclusions;
}

// The paired test cannot decide on under 11 observations. Two equal candidates fail to overlap once
// in 1,716 times at 7 each, which fits in the risk that the two unused checkpoints leave.
std::optional<Ratio> compare_once(const TimedCandidate& candidate, const TimedCandidate& baseline) {
  auto ratio = compare({baseline, candidate}, 1, 0).ratio;
  if (ratio && ratio->verdict == Verdict::undecided) {
    if (is_always_slower(candidate, baseline)) {
      ratio->verdict = Verdict::slower;
    } else if (is_always_slower(baseline, candidate)) {
      ratio->verdict = Verdict::faster;
    }
  }
  return ratio;
}

bool is_clearly_faster(const Timing& timing, const Timing& other) {
  return timing.high_ns < other.low_ns;
}

} // namespace callcost
