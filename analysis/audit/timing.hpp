#pragma once

// Everything for which `audit` and `tune` run the user's command.

#include "audit/audit.hpp"
#include "audit/program_timer.hpp"
#include "audit/replayer.hpp"

namespace callcost {

struct TimingPlan {
  double seconds = 0; // in which the rounds after the first checkpoint must fit
  // The build whose time from replay is to be confirmed by whole-program runs, or null. It is asked
  // again after each, since a gain that the runs refute is no longer the first choice.
  std::function<const AuditedBuild*(const Audit&)> first_choice;
  bool explains = false;
};

// Where a function takes `compared`, that is the audit or a few of its builds, with as-built first.
// `programs` then has one for each of those builds, or an empty path.
class AuditTiming {
public:
  // `binary` is the user's own, whose outputs the builds' are compared with.
  AuditTiming(const AuditSettings& settings, const ProgramRunner& runner, const Toolkit& toolkit,
              const Target& target, Path binary, Device device, Audit& audit);

  // These two run the user's program when they are first asked for. `program` is as-built's.
  Original& original();
  Replayer& replayer(const Path& program);

  // Counts how often as-built's kernels make each call, unless that would take too long.
  void count_calls(const Path& program, double most_seconds);
  void time_builds(Audit& compared, const std::vector<Path>& programs, const TimingPlan& plan);
  // For builds that have no program. `binaries` hold the machine code of each.
  void replay_unlinked(Audit& compared, const std::vector<std::vector<Path>>& binaries);
  // Checks each build's outputs. Gives the time of all its kernels, unless it went wrong.
  std::vector<std::optional<double>> run_each_once(Audit& compared,
                                                   const std::vector<Path>& programs);

  // How long other commands have kept this one from the GPU.
  [[nodiscard]] double seconds_waited() const { return seconds_waited_; }

private:
  // Every run of the program needs the GPU's lock, the original's too, since its times are used.
  [[nodiscard]] Descriptor take_gpu();
  void measure(ProgramTimer& runs, Audit& compared, const std::vector<Path>& programs,
               const TimingPlan& plan);
  void confirm(ProgramTimer& runs, Audit& compared, const TimingPlan& plan);

  const AuditSettings& settings_;
  const ProgramRunner& runner_;
  const Toolkit& toolkit_;
  const Target& target_;
  Path binary_;
  Device device_;
  Audit& audit_;
  std::optional<Original> original_;
  std::optional<Replayer> replayer_;
  double seconds_waited_ = 0;
  bool has_counted_calls_ = false;
};

// Gives as-built's kernels their `executed_calls`, unless that would take too long.
void count_executed_calls(Replayer& replayer, std::optional<double> most_seconds, Audit& audit);

// Gives as-built's kernels their `cause`, and them and their fastest builds their counters.
void explain_kernels(Replayer& replayer, const std::vector<Path>& programs, Audit& audit);

} // namespace callcost
