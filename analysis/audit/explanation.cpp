// Finds why a kernel is slower as built than in its fastest build, on the launch that stands for
// most of its time.

#include "audit/replay_timer.hpp"
#include "audit/timing.hpp"
#include "metrics/occupancy.hpp"
#include "model/names.hpp"
#include "stats/shares.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

#include <utility>

namespace callcost {
namespace {

constexpr const char* held_name = "held at as-built's occupancy";

struct Explanation {
  AuditedKernel* own = nullptr;
  AuditedKernel* fastest = nullptr; // null if no build is faster
  std::string fastest_build;
  bool has_more_warps = false; // in the fastest build
  std::optional<std::size_t> timing_stop;
  std::size_t counting_stop = 0;
};

std::optional<std::size_t> fastest_build_of(const std::string& kernel, const Audit& audit) {
  std::optional<std::size_t> fastest;
  double lowest = 1;
  for (std::size_t index = 1; index < audit.builds.size(); ++index) {
    const auto& build = audit.builds[index];
    const auto* row = build.only_kernel(kernel);
    if (build.is_usable() && !build.meaning_change && row != nullptr &&
        row->timed_by == TimedBy::replay && row->ratio && row->ratio->verdict == Verdict::faster &&
        row->ratio->value < lowest) {
      lowest = row->ratio->value;
      fastest = index;
    }
  }
  return fastest;
}

// Adds the occupancy control: the fastest build's own code, with as few warps as as-built has.
void add_control(const Replayer& replayer, const PlannedKernel& kernel, const Audit& audit,
                 Explanation& explanation, std::vector<Candidate>& candidates) {
  const auto& shape = kernel.trace->slowest;
  const auto& arch = audit.device.value().arch;
  const auto occupancy_of = [&](const AuditedKernel* row) {
    return theoretical_occupancy(arch, row->kernel.resources, shape.block_size,
                                 shape.dynamic_shared_bytes);
  };
  const auto own = occupancy_of(explanation.own);
  const auto fastest = occupancy_of(explanation.fastest);
  explanation.has_more_warps = !own || !fastest || fastest->active_warps > own->active_warps;
  const auto registers =
      own && explanation.has_more_warps
          ? registers_that_hold_at(own->active_warps, arch, explanation.fastest->kernel.resources,
                                   shape.block_size, shape.dynamic_shared_bytes)
          : std::nullopt;
  if (!registers) {
    return;
  }
  auto held = candidates.back();
  const auto file = replayer.folder() / fmt::format("held-{}.cubin", short_hash(kernel.name));
  write_file(file, with_register_count(read_file(held.cubin), held.symbol, *registers));
  held.cubin = file;
  held.baseline = std::exchange(held.name, held_name);
  candidates.push_back(held);
}

void take_cause(const StopOutcome& outcome, Explanation& explanation) {
  const auto timed = outcome.obstacle ? std::vector<TimedCandidate>() : outcome.trials.at(0);
  const auto ratio_to_fastest = [&](const std::string& name) -> std::optional<Ratio> {
    const auto* own = find_named(timed, name);
    const auto* fastest = find_named(timed, explanation.fastest_build);
    return own == nullptr || fastest == nullptr
               ? std::nullopt
               : compare(timed, static_cast<std::size_t>(own - timed.data()),
                         static_cast<std::size_t>(fastest - timed.data()))
                     .ratio;
  };
  auto& cause = explanation.own->cause.emplace(KernelCause{explanation.fastest_build});
  cause.ratio = ratio_to_fastest(as_built);
  if (!cause.ratio || cause.ratio->low <= 1) {
    return;
  }
  // With no more warps than as-built, the fastest build is its own control.
  const auto held = explanation.has_more_warps ? ratio_to_fastest(held_name) : Ratio{};
  if (const auto share = held ? std::optional(share_of(*cause.ratio, 1, *held)) : std::nullopt;
      share && share->is_known(1)) {
    cause.occupancy = share->fraction;
    cause.unexplained -= share->fraction;
    cause.margin = share->margin;
  }
}

Counters counters_of(const StopOutcome& outcome, const std::string& build) {
  const auto found = outcome.counters.find(build);
  if (!outcome.obstacle && found != outcome.counters.end()) {
    return found->second;
  }
  return {.reason = fmt::format("the launch could not be counted, because {}.",
                                outcome.obstacle.value_or("its build failed in replay"))};
}

} // namespace

void explain_kernels(Replayer& replayer, const std::vector<Path>& programs, Audit& audit) {
  std::vector<Explanation> explanations;
  std::vector<ReplayStop> stops;
  for (const auto& kernel : replayer.kernels()) {
    auto* own = audit.builds[0].only_kernel(kernel.name);
    if (kernel.is_minor || own == nullptr || own->timed_by != TimedBy::replay) {
      continue;
    }
    auto& explanation = explanations.emplace_back(Explanation{own});
    auto stop = Replayer::stop_at(kernel, kernel.samples[0]);
    if (const auto index = fastest_build_of(kernel.name, audit)) {
      auto& build = audit.builds[*index];
      explanation.fastest = build.only_kernel(kernel.name);
      explanation.fastest_build = build.name;
      stop.candidates.push_back(
          replayer.candidate_for(kernel, build, {programs[*index]}).candidate);
      explanation.timing_stop = stops.size();
      auto& timed = stops.emplace_back(stop);
      timed.settings.least_loads = timed.most_loads = fixed_loads_for(kernel.samples[0]);
      add_control(replayer, kernel, audit, explanation, timed.candidates);
    }
    stop.settings.task = JobTask::count;
    explanation.counting_stop = stops.size();
    stops.push_back(stop);
  }
  if (explanations.empty()) {
    audit.warnings.emplace_back(
        "--explain found nothing to explain, since no kernel that matters was replayed.");
  }
  progress("timing the controls, and reading the counters");
  const auto outcomes = replayer.run(std::move(stops));
  for (auto& explanation : explanations) {
    explanation.own->counters = counters_of(outcomes[explanation.counting_stop], as_built);
    if (explanation.timing_stop) {
      take_cause(outcomes[*explanation.timing_stop], explanation);
      explanation.fastest->counters =
          counters_of(outcomes[explanation.counting_stop], explanation.fastest_build);
    }
  }
}

} // namespace callcost
