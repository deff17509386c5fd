#include "audit/replay_timer.hpp"

#include "model/names.hpp"
#include "report/short_names.hpp"
#include "stats/signed_rank.hpp"
#include "stats/strata.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

#include <ranges>

namespace callcost {
namespace {

constexpr double minor_seconds_per_build = 0.02;

// One kernel in one build.
struct KernelInBuild {
  std::string candidate; // builds with the same machine code share one
  bool has_doubtful_variables = false;
  std::optional<std::string> obstacle;
  // All the kernel's launches together: in as-built, in this build, and in as-built's second copy.
  std::vector<TimedCandidate> sum;
};

struct KernelReplay {
  const PlannedKernel* kernel = nullptr;
  std::map<std::size_t, KernelInBuild> builds;
  std::size_t first_stop = 0;
};

double median_ns(const TimedCandidate& candidate) {
  const auto readings = candidate.samples_ns | std::views::join;
  std::vector<double> all;
  std::ranges::copy(readings, std::back_inserter(all));
  return median(std::move(all));
}

// The readings of one candidate at one stop, between those of as-built and of its second copy.
Term term_of(const std::vector<TimedCandidate>& timed, const std::string& name,
             const SampledLaunch& sample) {
  const auto* own = name == as_built ? &timed.back() : find_named(timed, name);
  // An event's reading includes the launch, which a trace leaves out. It would hide part of a short
  // kernel's gain.
  const double overhead_ns = std::clamp(median_ns(timed[0]) - sample.traced_ns, 0.0,
                                        timed[0].timer.value().empty_launch_ns);
  return {{timed[0], *own, timed.back()}, sample.weight, overhead_ns};
}

class ReplayTimer {
public:
  ReplayTimer(Replayer& replayer, const std::vector<ReplayedBuild>& builds, Audit& audit)
      : replayer_(replayer), builds_(builds), audit_(audit) {}

  void time_all() {
    std::vector<ReplayStop> stops;
    for (const auto& kernel : replayer_.kernels()) {
      add_stops(replays_.emplace_back(KernelReplay{&kernel}), stops);
    }
    progress(fmt::format("timing: replaying {} launches", stops.size()));
    const auto outcomes = replayer_.run(std::move(stops));
    for (auto& replay : replays_) {
      const auto count = replay.kernel->obstacle ? 0 : replay.kernel->samples.size();
      take_outcomes(replay, std::span(outcomes).subspan(replay.first_stop, count));
    }
    // as-built goes last: it takes a total only if the others are compared with one.
    for (std::size_t index = audit_.builds.size(); index-- > 0;) {
      if (!builds_[index].binaries.empty() && audit_.builds[index].is_usable()) {
        conclude_total(index);
      }
    }
  }

private:
  [[nodiscard]] const KernelTrace& trace_in(std::size_t index, const PlannedKernel& kernel) const {
    const auto* own_run = builds_[index].own_run;
    return own_run != nullptr ? own_run->at(kernel.name) : *kernel.trace;
  }

  KernelInBuild enter(const PlannedKernel& kernel, std::size_t index,
                      std::vector<Candidate>& candidates) {
    const auto& build = audit_.builds[index];
    if (kernel.obstacle) {
      return {.obstacle = kernel.obstacle};
    }
    // Some programs choose a launch's size by the kernel's registers.
    if (trace_in(index, kernel).totals != kernel.trace->totals) {
      return {.obstacle = "the program launches it with other sizes in this build, or more or "
                          "less often"};
    }
    const auto own = replayer_.candidate_for(kernel, build, builds_[index].binaries);
    if (own.obstacle) {
      return {.obstacle = own.obstacle};
    }
    const auto& code = build.only_kernel(kernel.name)->kernel;
    for (const auto& candidate : candidates) {
      const auto& other =
          find_named(audit_.builds, candidate.name)->only_kernel(kernel.name)->kernel;
      if (other.code.value().hash == code.code.value().hash && other.resources == code.resources) {
        return {candidate.name, own.has_doubtful_variables};
      }
    }
    candidates.push_back(own.candidate);
    return {build.name, own.has_doubtful_variables};
  }

  void add_stops(KernelReplay& replay, std::vector<ReplayStop>& stops) {
    const auto& kernel = *replay.kernel;
    auto candidates = kernel.stop.candidates;
    for (std::size_t index = 0; index < audit_.builds.size(); ++index) {
      if (!builds_[index].binaries.empty()) {
        replay.builds[index] = enter(kernel, index, candidates);
      }
    }
    replay.first_stop = stops.size();
    for (const auto& sample : kernel.obstacle ? std::vector<SampledLaunch>() : kernel.samples) {
      auto& stop = stops.emplace_back(Replayer::stop_at(kernel, sample));
      stop.candidates = candidates;
      stop.settings.seconds_per_variant =
          (kernel.is_minor ? minor_seconds_per_build : replay_seconds_per_build) /
          static_cast<double>(kernel.samples.size());
      // A sum has only as many observations as its shortest term, so no stop may end by itself.
      if (kernel.is_minor || kernel.samples.size() > 1) {
        stop.settings.least_loads = stop.most_loads =
            kernel.is_minor ? checkpoints[0] : fixed_loads_for(sample);
      }
    }
  }

  void take_outcomes(KernelReplay& replay, std::span<const StopOutcome> outcomes) {
    const auto& kernel = *replay.kernel;
    std::optional<std::string> obstacle;
    for (std::size_t stop = 0; stop < outcomes.size() && !obstacle; ++stop) {
      obstacle = outcomes[stop].obstacle;
      take_warnings(audit_.warnings, outcomes[stop]);
    }
    for (auto& [index, own] : replay.builds) {
      own.obstacle = own.obstacle ? own.obstacle : obstacle;
      for (auto& row : audit_.builds[index].kernels) {
        if (row.traced_name() == kernel.name) {
          conclude_row(kernel, outcomes, index, own, row);
          row.replay_obstacle = own.obstacle;
          row.ratio = index == 0 ? std::nullopt : row.ratio;
          row.traced_ns =
              index == 0 && row.timing ? std::optional(kernel.trace->total_ns) : std::nullopt;
        }
      }
    }
  }

  // One run of the build's own program is a coarse measure, but it has every launch in its real
  // surroundings. Replay has three, with other data in the caches.
  [[nodiscard]] std::optional<std::string>
  contradiction(const PlannedKernel& kernel, std::size_t index, double replayed_ratio) const {
    constexpr double tolerance = 0.1;
    constexpr double slack_ns_per_launch = 2e3;
    const double own_ns = trace_in(index, kernel).total_ns;
    const double slack_ns =
        tolerance * own_ns +
        slack_ns_per_launch * static_cast<double>(kernel.trace->totals.launches);
    const auto [low_ns, high_ns] =
        std::minmax({kernel.trace->total_ns, trace_in(0, kernel).total_ns});
    if (index == 0 || builds_[index].own_run == nullptr ||
        (own_ns >= replayed_ratio * low_ns - slack_ns &&
         own_ns <= replayed_ratio * high_ns + slack_ns)) {
      return std::nullopt;
    }
    return fmt::format("replay gave a ratio of {:.2f}, and the build's own run about {:.2f}",
                       replayed_ratio, own_ns / low_ns);
  }

  void conclude_row(const PlannedKernel& kernel, std::span<const StopOutcome> outcomes,
                    std::size_t index, KernelInBuild& own, AuditedKernel& row) const {
    std::vector<Term> terms;
    std::optional<std::string> difference;
    bool is_compared = true;
    for (std::size_t stop = 0; stop < outcomes.size() && !own.obstacle; ++stop) {
      const auto& outcome = outcomes[stop];
      const auto fared = outcome.candidates.find(own.candidate);
      if (fared != outcome.candidates.end() && fared->second.status == Status::failed) {
        own.obstacle = "in replay " + fared->second.reason.value_or("");
        if (auto& build = audit_.builds[index]; index > 0 && builds_[index].own_run == nullptr) {
          build.status = Status::wrong;
          build.reason = fmt::format("{}: {}", short_name(kernel.name), *own.obstacle);
        }
        return;
      }
      terms.push_back(term_of(outcome.trials.at(0), own.candidate, kernel.samples[stop]));
      const auto compared = outcome.memory_differences.find(own.candidate);
      is_compared &= compared != outcome.memory_differences.end();
      if (!difference && compared != outcome.memory_differences.end() &&
          !compared->second.empty()) {
        difference = compared->second;
      }
    }
    if (!own.obstacle && own.has_doubtful_variables && (difference || !is_compared)) {
      own.obstacle = "this build has variables that could not be matched with the program's";
    }
    if (own.obstacle) {
      return;
    }
    own.sum = weighted_sum(terms);
    const auto conclusion = compare(own.sum, 1, 0);
    row.memory_difference = difference;
    row.memory = difference ? Memory::differs : is_compared ? Memory::same : Memory::unknown;
    own.obstacle = contradiction(kernel, index, conclusion.ratio.value().value);
    if (!own.obstacle) {
      row.timing = conclusion.timing;
      row.ratio = conclusion.ratio;
      row.timed_by = TimedBy::replay;
      row.replayed_launches = std::ssize(terms);
    }
  }

  // The kernels that are not the target's, and its minor ones that were not replayed, count with
  // the time that they took in the program's own run.
  void conclude_total(std::size_t index) {
    std::vector<Term> terms;
    double constant_ns = total_ns(replayer_.original().kernels());
    double own_ns = 0;
    double unreplayed_ns = 0;
    for (const auto& [kernel, builds, first_stop] : replays_) {
      const auto& own = builds.at(index);
      own_ns += kernel->trace->total_ns;
      if (own.obstacle) {
        unreplayed_ns += std::max(kernel->trace->total_ns, trace_in(index, *kernel).total_ns);
      } else {
        terms.push_back({own.sum});
        constant_ns -= kernel->trace->total_ns;
      }
    }
    if (terms.empty() || unreplayed_ns > minor_share * own_ns) {
      return;
    }
    auto total = compare(weighted_sum(terms, std::max(constant_ns, 0.0)), 1, 0);
    total.ratio = index == 0 ? std::nullopt : total.ratio;
    audit_.builds[index].take_total(total, TimedBy::replay);
  }

  Replayer& replayer_;
  const std::vector<ReplayedBuild>& builds_;
  Audit& audit_;
  std::vector<KernelReplay> replays_;
};

} // namespace

std::size_t fixed_loads_for(const SampledLaunch& sample) {
  constexpr double short_launch_ns = 2e6;
  return checkpoints.at(sample.traced_ns <= short_launch_ns ? 1 : 0);
}

void time_by_replay(Replayer& replayer, const std::vector<ReplayedBuild>& builds, Audit& audit) {
  ReplayTimer(replayer, builds, audit).time_all();
}

} // namespace callcost
