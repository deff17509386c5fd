#include "tune/trial_timer.hpp"

#include "audit/replay_timer.hpp"
#include "report/short_names.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// as-built and its second copy take part in every comparison.
constexpr double baseline_copies = 2;

std::optional<double> seconds_to_replay(const Replayer& replayer) {
  double seconds = 0;
  for (const auto& kernel : replayer.kernels()) {
    if (kernel.obstacle && !kernel.is_minor) {
      return std::nullopt;
    }
    for (const auto& sample : kernel.obstacle ? std::vector<SampledLaunch>() : kernel.samples) {
      seconds += static_cast<double>(checkpoints[0] + 2) * sample.traced_ns / 1e9;
    }
  }
  return seconds + replay_seconds_per_build;
}

std::vector<Path> programs_of(const Path& own, const std::vector<Trial*>& trials) {
  std::vector<Path> programs{own};
  std::ranges::transform(trials, std::back_inserter(programs), &Trial::program);
  return programs;
}

} // namespace

TrialTimer::TrialTimer(const TuneSettings& settings, AuditSetup& setup, const Rebuild& own)
    : settings_(settings), setup_(setup), timing_(setup.timing.value()),
      own_program_(own.program()), run_seconds_(timing_.original().seconds()) {
  const auto& audit = settings.audit;
  if (audit.replays()) {
    timing_.count_calls(own_program_, audit.seconds / 20);
    replay_seconds_ = seconds_to_replay(timing_.replayer(own_program_));
  }
  own_ = setup.audit.builds[0];
  // One run measures a long launch well enough, and sooner than a dozen replays of it.
  if (audit.timing == TimedBy::replay ||
      (replay_seconds_ && *replay_seconds_ <= std::max(1.0, 2 * run_seconds_))) {
    // Some obstacles show only in the running program.
    auto alone = beside_as_built({});
    timing_.replay_unlinked(alone, {{own_program_}});
    replays_ = alone.builds[0].timing.has_value();
    replay_seconds_ = replays_ ? replay_seconds_ : std::nullopt;
    take_outcomes(alone, {});
  }
  if (audit.timing == TimedBy::replay && !replays_) {
    throw bad_input("--timing replay cannot time the kernels that matter in this program",
                    "Leave it out. `callcost audit` says why each kernel is not replayed.");
  }
}

double TrialTimer::time_cost() const {
  return replays_ ? replay_seconds_.value_or(0) : run_seconds_;
}

double TrialTimer::race_cost() const {
  return run_seconds_ + replay_seconds_.value_or(checkpoints[0] * run_seconds_);
}

double TrialTimer::confirm_cost() const {
  const bool runs_too = replay_seconds_ && settings_.audit.timing != TimedBy::replay;
  return (1 + baseline_copies) * (race_cost() + (runs_too ? checkpoints[0] * run_seconds_ : 0));
}

Audit TrialTimer::beside_as_built(const std::vector<const Rebuild*>& builds) const {
  Audit compared{.arch = setup_.audit.arch, .device = setup_.gpu, .builds = {own_}};
  for (const auto* each : builds) {
    compared.builds.push_back(each->build);
  }
  return compared;
}

// A time stays with a wrong trial, to show what --inexact would gain.
void TrialTimer::judge_results(AuditedBuild& build) const {
  auto differences = build.output_differences.value_or(Words());
  for (const auto& row : build.kernels) {
    if (row.memory == Memory::differs) {
      differences.push_back(fmt::format("{} leaves other values in {}", short_name(row.kernel.name),
                                        row.memory_difference.value_or("memory")));
    }
    if (!build.timing && !build.single_run && !build.reason && row.replay_obstacle) {
      build.reason = fmt::format("{} could not be replayed: {}", short_name(row.kernel.name),
                                 *row.replay_obstacle);
    }
  }
  if (!differences.empty() && !settings_.is_inexact && build.is_usable()) {
    build.status = Status::wrong;
    build.reason = differences[0];
  }
}

void TrialTimer::take_outcomes(Audit& compared, const std::vector<Trial*>& trials) {
  stop_if_interrupted();
  auto& audit = setup_.audit;
  if (const auto& own = compared.builds[0]; !own.is_usable()) {
    throw tool_failed("as-built went wrong when it ran: " + own.reason.value_or(""),
                      "Build your project again. If the program finds files by its own path, or "
                      "does not always end the same way, give it a command that avoids that.");
  }
  if (compared.builds[0].timing || !audit.builds[0].timing) {
    audit.builds[0] = compared.builds[0];
  }
  for (const auto& warning : compared.warnings) {
    if (std::ranges::count(audit.warnings, warning) == 0) {
      audit.warnings.push_back(warning);
    }
  }
  audit.compared_outputs.clear();
  audit.unrepeatable_outputs.clear();
  timing_.original().list_outputs(audit);
  for (std::size_t index = 1; index < compared.builds.size(); ++index) {
    judge_results(compared.builds[index]);
  }
  for (std::size_t index = 0; index < trials.size(); ++index) {
    trials[index]->build = compared.builds[index + 1];
  }
}

void TrialTimer::time(const std::vector<Trial*>& trials) {
  auto compared = beside_as_built({trials.begin(), trials.end()});
  if (replays_) {
    std::vector<std::vector<Path>> binaries{{own_program_}};
    for (const auto* trial : trials) {
      std::ranges::transform(trial->products, std::back_inserter(binaries.emplace_back()),
                             [](const Task* product) { return product->step.output; });
    }
    timing_.replay_unlinked(compared, binaries);
  } else {
    // as-built runs first and last, which shows the noise and any drift.
    auto programs = programs_of(own_program_, trials);
    programs.push_back(own_program_);
    compared.builds.push_back(own_);
    const auto totals_ns = timing_.run_each_once(compared, programs);
    if (!totals_ns.back()) {
      compared.builds[0] = compared.builds.back();
    }
    for (std::size_t index = 1; index <= trials.size() && totals_ns.back(); ++index) {
      const auto [low_ns, high_ns] = std::minmax({totals_ns[0].value(), *totals_ns.back()});
      if (const auto own_ns = totals_ns[index]) {
        compared.builds[index].single_run = {2 * *own_ns / (low_ns + high_ns),
                                             high_ns / low_ns - 1};
      }
    }
  }
  take_outcomes(compared, trials);
}

void TrialTimer::race(const std::vector<Trial*>& trials) {
  auto compared = beside_as_built({trials.begin(), trials.end()});
  timing_.time_builds(compared, programs_of(own_program_, trials), {});
  take_outcomes(compared, trials);
}

Audit TrialTimer::confirm(const Rebuild& whole, double seconds) {
  auto compared = beside_as_built({&whole});
  // Runs are not spent on a build that replay has already shown to be wrong.
  const auto if_right = [&](const Audit& timed) {
    auto build = timed.builds[1];
    judge_results(build);
    return build.is_usable() ? &timed.builds[1] : nullptr;
  };
  timing_.time_builds(compared, {own_program_, whole.program()},
                      {seconds, if_right, settings_.audit.explains});
  take_outcomes(compared, {});
  return compared;
}

} // namespace callcost
