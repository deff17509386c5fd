#include "experiment/calibration/kernel.hpp"

#include "experiment/examine.hpp"
#include "experiment/variant_choice.hpp"
#include "model/error.hpp"
#include "system/interrupt.hpp"
#include "tools/gpus.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace callcost {
namespace {

constexpr std::size_t steps_argument = 3;
constexpr double fine_steps_per_step = 65536;
// The balance of the textbook conversion in float: limited by arithmetic, with memory kept busy.
constexpr double arithmetic_over_memory = 1.5;

double time_of(const Conclusion& conclusion) { return conclusion.timing.value().time_ns; }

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

CalibrationKernel::CalibrationKernel(const Device& device, JobSettings job_settings)
    : settings_{installation().source_root / "variants/calibration/experiment.toml",
                {device.arch},
                {find_toolkit()}},
      manifest_(read_manifest(settings_)),
      matrix_(settings_, manifest_, default_build_folder(settings_)),
      job_settings_(std::move(job_settings)) {
  require_driver_for(settings_.toolkits[0], device);
  require_architecture(device.arch, settings_.toolkits);
  matrix_.build(products_of(manifest_, true));
  job_settings_.instrument = instrument_for(device.arch, manifest_, matrix_.paths());
  kernel_ = examine(manifest_.variants.at(0), manifest_.groups.at(0), matrix_.paths());
  if (kernel_.reason) {
    throw tool_failed("the calibration kernel cannot be used: " + *kernel_.reason, "");
  }
}

void CalibrationKernel::run(
    const std::vector<std::vector<Work>>& lists, int repeats,
    const std::function<void(std::size_t, const ComparisonOutcome&)>& take) const {
  Job job{job_settings_};
  for (const auto& works : lists) {
    auto& comparison =
        job.comparisons.emplace_back(open_comparison(manifest_.groups[0], matrix_.paths()));
    comparison.repeats = repeats;
    for (const auto& work : works) {
      auto candidate = candidate_of(kernel_, comparison.group);
      candidate.name = std::to_string(comparison.candidates.size());
      candidate.baseline = comparison.candidates.empty() ? "" : "0";
      candidate.verify = false;
      candidate.grid = Extent{static_cast<std::uint64_t>(std::max(1.0, work.blocks)), 1, 1};
      candidate.values[steps_argument] =
          static_cast<std::uint64_t>(work.steps * fine_steps_per_step);
      comparison.candidates.push_back(candidate);
    }
  }
  run_job(default_harness(), job, [&](std::size_t index, const ComparisonOutcome& outcome) {
    for (const auto& [name, candidate] : outcome.candidates) {
      if (candidate.reason) {
        throw tool_failed("the calibration kernel failed: " + *candidate.reason, "");
      }
    }
    take(index, outcome);
  });
}

std::vector<std::vector<Conclusion>>
CalibrationKernel::time(const std::vector<std::vector<Work>>& lists) const {
  std::vector<std::vector<Conclusion>> all;
  run(lists, 1, [&](std::size_t, const ComparisonOutcome& outcome) {
    if (interrupted()) {
      throw Error(ExitCode::interrupted, "interrupted before any trial", "");
    }
    all.push_back(conclude(outcome.trials.at(0)));
  });
  return all;
}

std::vector<std::vector<Work>>
CalibrationKernel::tune(const std::vector<KernelDuration>& lengths) const {
  constexpr Work probe{65536, 400};
  constexpr Work memory_alone{probe.blocks, 0};
  constexpr Work bare_launch;
  const auto probed = time({{memory_alone, probe, bare_launch}})[0];
  const double bare_ns = time_of(probed[2]);
  const double memory_ns = time_of(probed[0]) - bare_ns;
  const double arithmetic_ns = time_of(probed[1]) - bare_ns;
  const double steps = std::ceil(arithmetic_over_memory * probe.steps * memory_ns / arithmetic_ns);
  const Work balanced{probe.blocks, steps};
  const double block_ns = (time_of(time({{balanced}})[0][0]) - bare_ns) / balanced.blocks;

  // The time does not quite follow the steps, least of all in a short kernel, so measure the slope.
  std::vector<std::vector<Work>> lists;
  for (const auto& length : lengths) {
    const Work base{(length.time_ns - bare_ns) / block_ns, steps};
    lists.push_back({base, {base.blocks, steps * (1 + 2 * length.planted.back())}});
  }
  const auto slopes = time(lists);
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    const auto& planted = lengths[index].planted;
    const Work base = lists[index][0];
    const double gained = std::max(slopes[index][1].ratio.value().value - 1, planted.back() / 10);
    const double steps_per_fraction = (lists[index][1].steps - steps) / gained;
    lists[index] = {base, base};
    for (const double fraction : planted) {
      lists[index].push_back({base.blocks, steps + fraction * steps_per_fraction});
    }
  }
  return lists;
}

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
