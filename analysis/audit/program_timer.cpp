#include "audit/program_timer.hpp"

#include "audit/original.hpp"
#include "metrics/occupancy.hpp"
#include "model/error.hpp"
#include "read/symbol.hpp"
#include "report/kernel_cells.hpp"
#include "schedule/scheduler.hpp"
#include "stats/verdicts.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// A kernel with less of the time than this does not keep the rounds going.
constexpr double minor_share = 0.01;

struct ProgramCandidate {
  AuditedBuild* build = nullptr; // null for the baseline's second copy, which measures the noise
  Path program;
  std::vector<std::map<std::string, KernelTrace>> runs;
  Differences differences;
  bool has_failed = false;
};

// An empty name stands for all kernels together.
double time_in(const std::map<std::string, KernelTrace>& run, const std::string& kernel) {
  if (!kernel.empty()) {
    return run.contains(kernel) ? run.at(kernel).total_ns : 0;
  }
  double total_ns = 0;
  for (const auto& [name, trace] : run) {
    total_ns += trace.total_ns;
  }
  return total_ns;
}

// malloc, printf, assert and their kin are the driver's. It links them in as it loads the module,
// and gives a kernel that reaches one the registers that they need. It never takes any away.
bool driver_raised_registers(const Kernel& kernel, std::int64_t launched_with) {
  return launched_with > kernel.resources.registers && kernel.code &&
         std::ranges::count(kernel.code->calls, CallKind::runtime, &Call::kind) > 0;
}

// One run of a program is one observation.
class ProgramTimer {
public:
  ProgramTimer(const ProgramRunner& runner, const Path& original, const std::vector<Path>& programs,
               Audit& audit)
      : runner_(runner), audit_(audit), original_(runner, original, audit) {
    for (std::size_t index = 0; index < programs.size(); ++index) {
      if (!programs[index].empty()) {
        candidates_.push_back({&audit.builds[index], programs[index]});
      }
    }
    candidates_.push_back({nullptr, programs[0]});
  }

  void run_rounds(double seconds) {
    const auto observe = [&](const Indices& /*active*/, BalancedOrder& order, std::size_t taken) {
      progress(fmt::format("timing: round {} of {}", taken + 1,
                           *std::ranges::upper_bound(checkpoints, taken)));
      for (const auto index : order.next()) {
        run_once(candidates_[index]);
      }
      return true;
    };
    // The undecided builds go on, with the baseline and its copy, if their runs fit in the time.
    const auto still_needed = [&](Indices active, std::size_t taken, std::size_t next) {
      std::erase_if(active, [&](std::size_t index) {
        const auto& candidate = candidates_[index];
        return candidate.has_failed || (!is_baseline(candidate) && is_settled(index));
      });
      const auto more_runs = static_cast<double>(active.size() * (next - taken));
      const bool fits = spent_seconds_ * (1 + more_runs / runs_) <= seconds;
      return active.size() > 2 && fits ? active : Indices{};
    };
    Random random(std::random_device{}());
    run_sampling_loop({observe, still_needed}, candidates_.size(), checkpoints, random);
  }

  void conclude_all() {
    original_.list_outputs(audit_);
    for (std::size_t index = 0; index + 1 < candidates_.size(); ++index) {
      conclude_build(index);
    }
  }

private:
  [[nodiscard]] bool is_baseline(const ProgramCandidate& candidate) const {
    return candidate.build == nullptr || &candidate == candidates_.data();
  }

  void run_once(ProgramCandidate& candidate) {
    if (candidate.has_failed) {
      return;
    }
    auto run = runner_.run(candidate.program, original_.patience_seconds());
    spent_seconds_ += run.seconds;
    ++runs_;
    original_.compare(run, is_baseline(candidate) && !candidate.runs.empty(),
                      candidate.differences);
    if (const auto fault = original_.fault_of(run, !audit_.against)) {
      auto& build = is_baseline(candidate) ? *candidates_[0].build : *candidate.build;
      build.status = Status::wrong;
      build.reason = *fault + (run.last_words.empty() ? "" : ". It said: " + run.last_words);
      // With no baseline there is nothing to compare.
      for (auto& other : candidates_) {
        if (is_baseline(candidate) || &other == &candidate) {
          other.has_failed = true;
          other.runs.clear();
        }
      }
      return;
    }
    candidate.runs.push_back(std::move(run.kernels));
  }

  [[nodiscard]] Conclusion conclusion(std::size_t index, const std::string& kernel) const {
    std::vector<TimedCandidate> all;
    for (const auto& candidate : candidates_) {
      auto& timed = all.emplace_back(TimedCandidate{
          candidate.build != nullptr ? candidate.build->name : "", 0, candidate.build == nullptr});
      for (const auto& run : candidate.runs) {
        const double total_ns = time_in(run, kernel);
        if (total_ns <= 0) {
          timed.samples_ns.clear();
          break;
        }
        timed.samples_ns.push_back({total_ns});
      }
    }
    return compare(all, index, 0);
  }

  [[nodiscard]] bool is_settled(std::size_t index) const {
    const auto total = conclusion(index, "");
    return total.timing && total.is_certain &&
           std::ranges::all_of(candidates_[index].runs[0], [&](const auto& kernel) {
             return kernel.second.total_ns < minor_share * total.timing->time_ns ||
                    conclusion(index, kernel.first).is_certain;
           });
  }

  void conclude_build(std::size_t index) {
    const auto& candidate = candidates_[index];
    auto& build = *candidate.build;
    if (!candidate.runs.empty() || build.status == Status::wrong) {
      build.output_differences = original_.repeatable(candidate.differences);
    }
    const auto total = conclusion(index, "");
    if (!total.timing) {
      return;
    }
    build.status = Status::measured;
    build.timing = total.timing;
    build.ratio = total.ratio;
    std::map<std::string, int> namesakes;
    for (const auto& row : build.kernels) {
      ++namesakes[stable_name(row.kernel.symbol)];
    }
    for (auto& row : build.kernels) {
      const auto name = stable_name(row.kernel.symbol);
      const auto found = candidate.runs[0].find(name);
      if (found == candidate.runs[0].end() || namesakes[name] > 1) {
        row.launches = found == candidate.runs[0].end() ? OptionalCount(0) : std::nullopt;
        continue;
      }
      const auto& trace = found->second;
      const auto& shape = trace.slowest;
      const auto own = conclusion(index, name);
      row.launches = trace.launches;
      row.timing = own.timing;
      row.ratio = own.ratio;
      const bool is_raised = driver_raised_registers(row.kernel, shape.registers);
      auto as_launched = row.kernel.resources;
      as_launched.registers = is_raised ? shape.registers : as_launched.registers;
      row.occupancy = theoretical_occupancy(audit_.device->arch, as_launched, shape.block_size,
                                            shape.dynamic_shared_bytes);
      // CUPTI gives no count under the hardware's least.
      constexpr std::int64_t fewest_registers = 16;
      if (!is_raised && shape.registers > fewest_registers &&
          shape.registers != row.kernel.resources.registers) {
        build.caveats.push_back(fmt::format(
            "{} ran with {} registers, so the code that was timed is not the code shown.",
            short_name(name), shape.registers));
      }
      if (const auto usual = original_.kernels().find(name);
          usual != original_.kernels().end() && usual->second.launches != trace.launches) {
        build.caveats.push_back(
            fmt::format("{} was launched {} times, and {} times by the original.", short_name(name),
                        trace.launches, usual->second.launches));
      }
    }
  }

  const ProgramRunner& runner_;
  Audit& audit_;
  Original original_;
  std::vector<ProgramCandidate> candidates_; // the baseline first, its second copy last
  double spent_seconds_ = 0;
  double runs_ = 0;
};

} // namespace

void time_programs(const ProgramRunner& runner, const Path& original,
                   const std::vector<Path>& programs, double seconds, Audit& audit) {
  ProgramTimer timer(runner, original, programs, audit);
  try {
    timer.run_rounds(seconds);
    // A last run leaves the command's output files as the user's own program writes them.
    static_cast<void>(runner.run(audit.against ? programs.back() : original, std::nullopt));
  } catch (const Error& error) {
    if (error.code() != ExitCode::interrupted) {
      throw;
    }
    audit.interrupted = true;
  }
  timer.conclude_all();
}

} // namespace callcost
