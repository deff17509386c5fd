#pragma once

// Runs each build's whole program, checks what it produces, and times it in balanced order.

#include "audit/original.hpp"
#include "schedule/scheduler.hpp"
#include "stats/verdicts.hpp"

namespace callcost {

class ProgramTimer {
public:
  // `programs` has one for each of Audit::builds, or an empty path.
  ProgramTimer(const ProgramRunner& runner, Original& original, const std::vector<Path>& programs,
               Audit& audit);

  // Finds the builds that go wrong, and how the others' outputs and launches differ.
  void run_each_once();
  // Times these builds against the first. Rounds past the first checkpoint are run only while they
  // fit in `seconds`. Whatever has no time yet gets that of these runs, and a build that has one
  // gets them as its confirmation. An interrupt ends the rounds, and is noted in the audit.
  void time(const Indices& builds, double seconds);
  // Gives a build that was just confirmed the times of those runs, in place of replay's.
  void replace_times(std::size_t build);
  // Sets each build's outputs, launches and caveats, and takes the times from those that went
  // wrong.
  void conclude();

  // The builds after the first that have a program, and have not gone wrong.
  [[nodiscard]] Indices sound_builds() const;
  // Null for a build that has not run, or has gone wrong.
  [[nodiscard]] const KernelTraces* trace_of(std::size_t build) const;

private:
  struct Program {
    Path path;
    std::optional<KernelTraces> first_run;
    std::vector<KernelTraces> timed_runs; // each is one observation
    Differences differences;
    bool has_failed = false;
  };

  [[nodiscard]] bool is_baseline(std::size_t index) const;
  // Empty if the build has gone wrong.
  std::optional<ProgramRun> run_once(std::size_t index);
  void run_rounds(const Indices& members, double seconds);
  // An empty name stands for all kernels together.
  [[nodiscard]] Conclusion conclusion(std::size_t index, const std::string& kernel) const;
  [[nodiscard]] bool is_settled(std::size_t index) const;
  void take_times(std::size_t index);
  void take_launches(const KernelTraces& launched, AuditedBuild& build) const;

  const ProgramRunner& runner_;
  Original& original_;
  Audit& audit_;
  // One for each build, and last the first's second copy, which measures the noise.
  std::vector<Program> programs_;
};

} // namespace callcost
