#include "audit/program_timer.hpp"

#include "metrics/occupancy.hpp"
#include "model/error.hpp"
#include "report/kernel_cells.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

double time_in(const KernelTraces& run, const std::string& kernel) {
  return kernel.empty() ? total_ns(run) : run.contains(kernel) ? run.at(kernel).total_ns : 0;
}

// malloc, printf, assert and their kin are the driver's. It links them in as it loads the module,
// and gives a kernel that reaches one the registers that they need. It never takes any away.
bool driver_raised_registers(const Kernel& kernel, std::int64_t launched_with) {
  return launched_with > kernel.resources.registers && kernel.code &&
         std::ranges::count(kernel.code->calls, CallKind::runtime, &Call::kind) > 0;
}

void forget_times(AuditedBuild& build) {
  build.status = build.status == Status::measured ? Status::built : build.status;
  build.timing.reset();
  build.ratio = build.confirmation = std::nullopt;
  build.timed_by = TimedBy::none;
  for (auto& row : build.kernels) {
    row.timing.reset();
    row.ratio.reset();
    row.timed_by = TimedBy::none;
    row.replayed_launches.reset();
  }
}

} // namespace

ProgramTimer::ProgramTimer(const ProgramRunner& runner, Original& original,
                           const std::vector<Path>& programs, Audit& audit)
    : runner_(runner), original_(original), audit_(audit) {
  for (const auto& program : programs) {
    programs_.push_back({.path = program, .has_failed = program.empty()});
  }
  programs_.push_back({programs[0]});
}

bool ProgramTimer::is_baseline(std::size_t index) const {
  return index == 0 || index + 1 == programs_.size();
}

Indices ProgramTimer::sound_builds() const {
  Indices sound;
  for (std::size_t index = 1; index + 1 < programs_.size(); ++index) {
    if (!programs_[index].has_failed) {
      sound.push_back(index);
    }
  }
  return sound;
}

const KernelTraces* ProgramTimer::trace_of(std::size_t build) const {
  const auto& first_run = programs_[build].first_run;
  return first_run ? &*first_run : nullptr;
}

std::optional<ProgramRun> ProgramTimer::run_once(std::size_t index) {
  auto& program = programs_[index];
  if (program.has_failed) {
    return std::nullopt;
  }
  auto run = runner_.run(program.path, {original_.patience_seconds()});
  original_.compare(run, is_baseline(index) && program.first_run, program.differences);
  if (const auto fault = original_.fault_of(run, !audit_.against)) {
    auto& build = audit_.builds[is_baseline(index) ? 0 : index];
    build.status = Status::wrong;
    build.reason = *fault + (run.last_words.empty() ? "" : ". It said: " + run.last_words);
    // With no baseline there is nothing to compare.
    for (auto& other : programs_) {
      if (is_baseline(index) || &other == &program) {
        other = {.differences = other.differences, .has_failed = true};
      }
    }
    return std::nullopt;
  }
  if (!program.first_run) {
    program.first_run = run.kernels;
  }
  return run;
}

void ProgramTimer::run_each_once() {
  for (std::size_t index = 0; index < audit_.builds.size(); ++index) {
    progress("running " + audit_.builds[index].name);
    run_once(index);
  }
}

void ProgramTimer::run_rounds(const Indices& members, double seconds) {
  double spent_seconds = 0;
  double runs = 0;
  const auto observe = [&](const Indices& /*active*/, BalancedOrder& order, std::size_t taken) {
    progress(fmt::format("timing: round {} of {}", taken + 1,
                         *std::ranges::upper_bound(checkpoints, taken)));
    for (const auto member : order.next()) {
      if (auto run = run_once(members[member])) {
        spent_seconds += run->seconds;
        ++runs;
        programs_[members[member]].timed_runs.push_back(std::move(run->kernels));
      }
    }
    return true;
  };
  // The undecided builds go on, with the baseline and its copy, if their runs fit in the time.
  const auto still_needed = [&](Indices active, std::size_t taken, std::size_t next) {
    std::erase_if(active, [&](std::size_t member) {
      const auto index = members[member];
      return programs_[index].has_failed || (!is_baseline(index) && is_settled(index));
    });
    const auto more_runs = static_cast<double>(active.size() * (next - taken));
    const bool fits = spent_seconds * (1 + more_runs / runs) <= seconds;
    return active.size() > 2 && fits ? active : Indices{};
  };
  Random random(std::random_device{}());
  run_sampling_loop({observe, still_needed}, members.size(), checkpoints, random);
}

void ProgramTimer::time(const Indices& builds, double seconds) {
  for (auto& program : programs_) {
    program.timed_runs.clear();
  }
  Indices members{0};
  members.insert(members.end(), builds.begin(), builds.end());
  members.push_back(programs_.size() - 1);
  try {
    run_rounds(members, seconds);
  } catch (const Error& error) {
    if (error.code() != ExitCode::interrupted) {
      throw;
    }
    audit_.interrupted = true;
  }
  members.pop_back();
  std::ranges::for_each(members, [&](std::size_t index) { take_times(index); });
}

Conclusion ProgramTimer::conclusion(std::size_t index, const std::string& kernel) const {
  std::vector<TimedCandidate> all;
  std::size_t place = 0;
  for (std::size_t each = 0; each < programs_.size(); ++each) {
    const bool is_copy = each == audit_.builds.size();
    if (programs_[each].timed_runs.empty() && each != 0 && each != index) {
      continue;
    }
    place = each == index ? all.size() : place;
    auto& timed =
        all.emplace_back(TimedCandidate{is_copy ? "" : audit_.builds[each].name, 0, is_copy});
    for (const auto& run : programs_[each].timed_runs) {
      const double total_ns = time_in(run, kernel);
      if (total_ns <= 0) {
        timed.samples_ns.clear();
        break;
      }
      timed.samples_ns.push_back({total_ns});
    }
  }
  return compare(all, place, 0);
}

bool ProgramTimer::is_settled(std::size_t index) const {
  const auto total = conclusion(index, "");
  const bool only_confirms = audit_.builds[index].timed_by == TimedBy::replay;
  return total.timing && total.is_certain &&
         (only_confirms || std::ranges::all_of(*trace_of(index), [&](const auto& kernel) {
            return kernel.second.total_ns < minor_share * total.timing->time_ns ||
                   conclusion(index, kernel.first).is_certain;
          }));
}

void ProgramTimer::take_times(std::size_t index) {
  auto& build = audit_.builds[index];
  const auto total = conclusion(index, "");
  if (!total.timing) {
    return;
  }
  if (build.timing) {
    build.confirmation = total.ratio;
  } else {
    build.take_total(total, TimedBy::runs);
  }
  for (auto& row : build.kernels) {
    if (const auto name = row.traced_name();
        !row.timing && trace_of(index)->contains(name) && build.only_kernel(name) != nullptr) {
      const auto own = conclusion(index, name);
      row.timing = own.timing;
      row.ratio = own.ratio;
      row.timed_by = own.timing ? TimedBy::runs : TimedBy::none;
    }
  }
}

void ProgramTimer::replace_times(std::size_t build) {
  forget_times(audit_.builds[build]);
  take_times(build);
}

void ProgramTimer::take_launches(const KernelTraces& launched, AuditedBuild& build) const {
  for (auto& row : build.kernels) {
    const auto name = row.traced_name();
    const auto found = launched.find(name);
    if (found == launched.end() || build.only_kernel(name) == nullptr) {
      row.launches = found == launched.end() ? OptionalCount(0) : std::nullopt;
      continue;
    }
    const auto& shape = found->second.slowest;
    row.launches = found->second.totals.launches;
    const bool is_raised = driver_raised_registers(row.kernel, shape.registers);
    auto as_launched = row.kernel.resources;
    as_launched.registers = is_raised ? shape.registers : as_launched.registers;
    row.occupancy = theoretical_occupancy(audit_.device->arch, as_launched, shape.block_size,
                                          shape.dynamic_shared_bytes);
    // CUPTI gives no count under the hardware's least.
    constexpr std::int64_t fewest_registers = 16;
    if (!is_raised && shape.registers > fewest_registers &&
        shape.registers != row.kernel.resources.registers) {
      build.caveats.push_back(
          fmt::format("{} ran with {} registers, so the code that was timed is not the code shown.",
                      short_name(name), shape.registers));
    }
    if (const auto usual = original_.kernels().find(name);
        usual != original_.kernels().end() && usual->second.totals.launches != row.launches) {
      build.caveats.push_back(fmt::format("{} was launched {} times, and {} times by the original.",
                                          short_name(name), *row.launches,
                                          usual->second.totals.launches));
    }
  }
}

void ProgramTimer::conclude() {
  original_.list_outputs(audit_);
  for (std::size_t index = 0; index < audit_.builds.size(); ++index) {
    const auto& program = programs_[index];
    auto& build = audit_.builds[index];
    if (program.first_run || build.status == Status::wrong) {
      build.output_differences = original_.repeatable(program.differences);
    }
    if (program.first_run) {
      take_launches(*program.first_run, build);
    } else {
      forget_times(build);
    }
  }
}

} // namespace callcost
