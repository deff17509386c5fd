#include "host/findings.hpp"

#include "stats/signed_rank.hpp"
#include "stats/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace callcost {
namespace {

// A call is timed in a batch of many, and so to far under a nanosecond, which `compare` takes for
// rounding. The statistics are therefore given the time of this many calls.
constexpr double calls_compared = 1e6;
constexpr double least_steady_drift = 0.85;
constexpr double most_idle_loss = 0.2;
constexpr double widest_usual_interval = 2; // its high end over its low
constexpr std::uint64_t least_bandwidth_size = 10'000;

template <typename Member> std::vector<double> each_run(const HostSamples& samples, Member member) {
  std::vector<double> values;
  values.reserve(samples.runs.size());
  for (const auto& run : samples.runs) {
    values.push_back(static_cast<double>(std::invoke(member, run)));
  }
  return values;
}

std::vector<SweepPoint> points_of(const HostSamples& samples) {
  auto candidates = samples.candidates;
  for (auto& timed : candidates) {
    for (auto& load : timed.samples_ns) {
      std::ranges::for_each(load, [](double& time_ns) { time_ns *= calls_compared; });
    }
  }
  const auto conclusions = conclude(candidates);
  const auto timing_of = [&](std::size_t index) {
    const auto& many = conclusions[index].timing.value();
    return Timing{many.time_ns / calls_compared, many.low_ns / calls_compared,
                  many.high_ns / calls_compared, many.noise_floor,
                  samples.candidates[index].samples_ns};
  };
  std::vector<SweepPoint> points;
  points.reserve(samples.sizes.size());
  for (std::size_t place = 0; place < samples.sizes.size(); ++place) {
    points.push_back({samples.sizes[place], timing_of(2 * place + 1), timing_of(2 * place),
                      conclusions[2 * place + 1].ratio.value()});
  }
  return points;
}

Settling settling_of(const HostSamples& samples, const Timing& empty_call) {
  Settling settling{median(each_run(samples, &ProcessReport::warm_up_ns))};
  if (samples.runs.front().compilations) {
    settling.compilations = std::llround(median(
        each_run(samples, [](const ProcessReport& run) { return run.compilations.value_or(0); })));
    settling.compilations_while_timed = 0;
    for (const auto& run : samples.runs) {
      *settling.compilations_while_timed += run.compilations_while_timed;
    }
  }
  std::vector<double> drifts;
  for (const auto& load : empty_call.samples_ns) {
    if (load.size() > 1) {
      drifts.push_back(load.back() / load.front());
    }
  }
  if (!drifts.empty()) {
    settling.drift = median(drifts);
  }
  return settling;
}

// One size that holds by chance, below one that does not, is no threshold.
template <typename Holds>
std::optional<std::uint64_t> holds_from(const std::vector<SweepPoint>& sweep, Holds holds) {
  std::optional<std::uint64_t> size;
  for (auto point = sweep.rbegin(); point != sweep.rend() && holds(*point); ++point) {
    size = point->size;
  }
  return size;
}

// A larger size overrules a smaller one only if it is slower beyond doubt: long sums are few, and
// noisy.
std::optional<std::uint64_t> break_even_of(const std::vector<SweepPoint>& sweep) {
  const auto possible =
      holds_from(sweep, [](const SweepPoint& point) { return point.ratio.low < break_even_ratio; });
  const auto first = std::ranges::find_if(sweep, [&](const SweepPoint& point) {
    return possible && point.size >= *possible && point.ratio.value < break_even_ratio;
  });
  return first == sweep.end() ? std::nullopt : std::optional(first->size);
}

// There is no bandwidth while the fixed cost is most of the largest sum's time, or short sums
// overlap in the core.
std::optional<double> bandwidth_of(const SweepPoint& smallest, const SweepPoint& largest) {
  const double moving_ns = largest.timing.time_ns - smallest.timing.time_ns;
  if (moving_ns < smallest.timing.time_ns || largest.size < least_bandwidth_size) {
    return std::nullopt;
  }
  return static_cast<double>((largest.size - smallest.size) * sizeof(double)) / moving_ns * 1e9;
}

std::vector<std::string> doubts_about(const HostBoundary& row, const HostSamples& samples) {
  std::vector<std::string> warnings;
  if (median(each_run(samples, &ProcessReport::lost_share)) > most_idle_loss) {
    warnings.emplace_back("Other programs kept this machine busy, so first calls and launches "
                          "look slower than they are. Run it again when the machine is idle.");
  }
  if (const auto& empty = row.empty_call->timing;
      empty.high_ns > widest_usual_interval * empty.low_ns) {
    warnings.push_back(fmt::format("{} varied so much between processes that its times are rough. "
                                   "Run it again on a quieter machine.",
                                   row.name));
  }
  const auto restless = std::ranges::count_if(samples.runs, [](const ProcessReport& run) {
    return !run.is_settled || run.compilations_while_timed > 0;
  });
  if (restless > 0) {
    warnings.push_back(fmt::format("{} was still warming up in {} of {} processes, so its times "
                                   "may be too high. Run it again on a quieter machine.",
                                   row.name, restless, samples.runs.size()));
  } else if (row.settling->drift.value_or(1) < least_steady_drift) {
    warnings.push_back(fmt::format("{} got {:.0f}% faster while it was timed, so its times "
                                   "may be too high. Run it again with more --seconds.",
                                   row.name, 100 * (1 - *row.settling->drift)));
  }
  // The sizes on which the break-even size rests, or the largest if there is none.
  const auto doubtful = std::ranges::find_if(row.sweep, [&](const SweepPoint& point) {
    return point.size >= row.break_even_size.value_or(row.sweep.back().size) &&
           point.ratio.value >= break_even_ratio && point.ratio.low < break_even_ratio;
  });
  if (doubtful != row.sweep.end()) {
    warnings.push_back(fmt::format("It is uncertain from what size {} comes within 10% of a plain "
                                   "call: a sum of {} doubles took {:.2f} to {:.2f} times as long. "
                                   "Run it again on a quieter machine, or with more --processes.",
                                   row.name, doubtful->size, doubtful->ratio.low,
                                   doubtful->ratio.high));
  }
  return warnings;
}

} // namespace

std::vector<std::string> conclude_boundary(HostBoundary& row, const HostSamples& samples) {
  const auto points = points_of(samples);
  row.empty_call = points.front();
  row.sweep.assign(points.begin() + 1, points.end());
  row.settling = settling_of(samples, row.empty_call->timing);

  row.first_call_samples_ns = each_run(samples, &ProcessReport::first_call_ns);
  if (!samples.cold_first_ns.empty()) {
    row.first_call_cached_ns = median(row.first_call_samples_ns);
    row.first_call_samples_ns = samples.cold_first_ns;
  }
  row.first_call_ns = median(row.first_call_samples_ns);

  row.fixed_ns = row.sweep.front().timing.time_ns;
  row.bytes_per_second = bandwidth_of(row.sweep.front(), row.sweep.back());
  row.break_even_size = break_even_of(row.sweep);
  row.faster_from_size = holds_from(
      row.sweep, [](const SweepPoint& point) { return point.ratio.verdict == Verdict::faster; });
  return doubts_about(row, samples);
}

std::optional<std::uint64_t> leads_from(const HostBoundary& row, const HostBoundary& baseline) {
  return holds_from(row.sweep, [&](const SweepPoint& point) {
    const auto other = std::ranges::find(baseline.sweep, point.size, &SweepPoint::size);
    return other != baseline.sweep.end() && is_clearly_faster(point.timing, other->timing);
  });
}

} // namespace callcost
