#include "audit/timing.hpp"

#include "audit/replay_timer.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "project/edits.hpp"
#include "report/quantities.hpp"
#include "report/short_names.hpp"
#include "tools/gpus.hpp"

#include <fmt/core.h>

#include <cmath>

namespace callcost {
namespace {

// The two methods are said to disagree beyond this.
constexpr double agreement = 0.02;

bool differ(double one, double other) { return std::abs(one / other - 1) > agreement; }

// What is known to set replay apart from the program's own runs.
std::string causes_of_disagreement(const Replayer& replayer, const AuditedBuild& baseline) {
  Words causes;
  for (const auto& kernel : replayer.kernels()) {
    const auto* row = baseline.only_kernel(kernel.name);
    if (kernel.is_minor || row == nullptr || row->timed_by != TimedBy::replay) {
      continue;
    }
    const auto name = short_name(kernel.name);
    if (!kernel.trace->ran_beside.empty()) {
      causes.push_back(name + " shares the GPU with other streams' kernels, and is replayed alone");
    } else if (differ(row->timing.value().time_ns, kernel.trace->total_ns)) {
      causes.push_back(fmt::format("{} takes {} in the program and {} in replay, where the caches "
                                   "and the clocks are in another state",
                                   name, format_time(kernel.trace->total_ns),
                                   format_time(row->timing.value().time_ns)));
    } else if (row->replayed_launches < kernel.trace->totals.launches) {
      causes.push_back(fmt::format("only {} of the {} launches of {} were replayed",
                                   kernel.samples.size(), kernel.trace->totals.launches, name));
    }
  }
  return causes.empty() ? "in its own runs a build works on its own earlier results and changes "
                          "the other kernels' caches, which replay leaves as they were"
                        : joined(causes, "; ", std::identity());
}

// Where the two methods clearly differ, the runs are what the user would get.
void settle_disagreement(const Replayer& replayer, ProgramTimer& runs, std::size_t index,
                         Audit& audit) {
  auto& build = audit.builds[index];
  if (!build.confirmation || !build.ratio ||
      !differ(build.confirmation->value, build.ratio->value)) {
    return;
  }
  const auto whole = *build.confirmation;
  const bool is_noise = whole.low <= build.ratio->high && build.ratio->low <= whole.high;
  build.caveats.push_back(fmt::format(
      "Whole-program runs give it a ratio of {} ({}), and replay {}. {}", format_ratio(whole),
      format_interval(whole), format_ratio(*build.ratio),
      is_noise ? "That is within the noise of the runs."
               : fmt::format("Its times are those of the runs. The likely cause is that {}.",
                             causes_of_disagreement(replayer, audit.builds[0]))));
  if (!is_noise) {
    runs.replace_times(index);
  }
}

} // namespace

AuditTiming::AuditTiming(const AuditSettings& settings, const ProgramRunner& runner,
                         const Toolkit& toolkit, const Target& target, Path binary, Device device,
                         Audit& audit)
    : settings_(settings), runner_(runner), toolkit_(toolkit), target_(target),
      binary_(std::move(binary)), device_(std::move(device)), audit_(audit) {}

Descriptor AuditTiming::take_gpu() {
  const auto asked = seconds_from_now(0);
  auto lock = lock_device(device_);
  seconds_waited_ -= seconds_until(asked);
  if (!original_) {
    original_.emplace(runner_, binary_, settings_.replays(), audit_);
  }
  return lock;
}

Original& AuditTiming::original() {
  const auto lock = original_ ? Descriptor() : take_gpu();
  return original_.value();
}

Replayer& AuditTiming::replayer(const Path& program) {
  return replayer_
             ? *replayer_
             : replayer_.emplace(runner_, original(), toolkit_, target_, program, device_, audit_);
}

void AuditTiming::count_calls(const Path& program, double most_seconds) {
  const auto lock = take_gpu();
  count_executed_calls(replayer(program),
                       settings_.explains ? std::nullopt : std::optional(most_seconds), audit_);
  has_counted_calls_ = true;
  stop_if_interrupted();
}

void AuditTiming::confirm(ProgramTimer& runs, Audit& compared, const TimingPlan& plan) {
  std::set<const AuditedBuild*> tried;
  while (!compared.interrupted && compared.builds[0].is_usable()) {
    const auto* build = plan.first_choice(compared);
    if (build == nullptr || build->timed_by != TimedBy::replay || !tried.insert(build).second) {
      return;
    }
    const auto index = static_cast<std::size_t>(build - compared.builds.data());
    runs.time({index}, plan.seconds);
    settle_disagreement(replayer_.value(), runs, index, compared);
  }
}

void AuditTiming::measure(ProgramTimer& runs, Audit& compared, const std::vector<Path>& programs,
                          const TimingPlan& plan) {
  if (settings_.replays()) {
    runs.run_each_once();
    if (runs.trace_of(0) == nullptr) {
      return;
    }
    std::vector<ReplayedBuild> builds(programs.size());
    for (std::size_t index = 0; index < programs.size(); ++index) {
      if (const auto* own_run = runs.trace_of(index)) {
        builds[index] = {{programs[index]}, own_run};
      }
    }
    time_by_replay(replayer(programs[0]), builds, compared);
    stop_if_interrupted();
  }
  if (settings_.timing != TimedBy::replay) {
    auto untimed = runs.sound_builds();
    std::erase_if(untimed, [&](std::size_t index) { return compared.builds[index].timing; });
    if (!untimed.empty() || !compared.builds[0].timing) {
      runs.time(untimed, plan.seconds);
    }
  }
  if (settings_.replays() && settings_.timing != TimedBy::replay && plan.first_choice) {
    confirm(runs, compared, plan);
  }
  if (plan.explains && !compared.interrupted) {
    explain_kernels(replayer(programs[0]), programs, compared);
    if (!has_counted_calls_) {
      count_executed_calls(replayer(programs[0]), std::nullopt, compared);
    }
  }
}

void AuditTiming::time_builds(Audit& compared, const std::vector<Path>& programs,
                              const TimingPlan& plan) {
  const auto lock = take_gpu();
  ProgramTimer runs(runner_, original(), programs, compared);
  try {
    measure(runs, compared, programs, plan);
    if (!compared.interrupted) {
      // A last run leaves the command's output files as the user's own program writes them.
      static_cast<void>(runner_.run(compared.against ? programs.back() : binary_, {}));
    }
  } catch (const Error& error) {
    if (error.code() != ExitCode::interrupted) {
      throw;
    }
    compared.interrupted = true;
  }
  runs.conclude();
}

void AuditTiming::replay_unlinked(Audit& compared, const std::vector<std::vector<Path>>& binaries) {
  const auto lock = take_gpu();
  std::vector<ReplayedBuild> builds;
  std::ranges::transform(binaries, std::back_inserter(builds),
                         [](const auto& own) { return ReplayedBuild{own}; });
  time_by_replay(replayer(binaries[0].at(0)), builds, compared);
  stop_if_interrupted();
}

std::vector<std::optional<double>> AuditTiming::run_each_once(Audit& compared,
                                                              const std::vector<Path>& programs) {
  const auto lock = take_gpu();
  ProgramTimer runs(runner_, original(), programs, compared);
  runs.run_each_once();
  runs.conclude();
  std::vector<std::optional<double>> totals_ns(programs.size());
  for (std::size_t index = 0; index < programs.size(); ++index) {
    if (const auto* launched = runs.trace_of(index)) {
      totals_ns[index] = total_ns(*launched);
    }
  }
  return totals_ns;
}

} // namespace callcost
