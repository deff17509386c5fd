#pragma once

// What the user's own program prints, writes and launches. Each build's runs are compared with it.

#include "audit/result.hpp"
#include "project/program_runner.hpp"

namespace callcost {

// A description of each output that differs, by the name of the output.
using Differences = std::map<std::string, std::string>;

class Original {
public:
  // Runs the program twice, to learn which outputs repeat. Throws if it cannot be timed.
  Original(const ProgramRunner& runner, const Path& program, Audit& audit);

  // Two runs can agree by chance, so a `rerun` of the baseline goes on testing what is repeatable.
  void compare(const ProgramRun& run, bool is_rerun, Differences& differences);
  // Why the run must not be timed: a build that does less than the original would look faster.
  [[nodiscard]] std::optional<std::string> fault_of(const ProgramRun& run,
                                                    bool needs_every_kernel) const;
  [[nodiscard]] std::vector<std::string> repeatable(const Differences& differences) const;
  void list_outputs(Audit& audit) const;

  // The kernels that both runs launched.
  [[nodiscard]] const std::map<std::string, KernelTrace>& kernels() const { return first_.kernels; }
  // A build that is silent for this long has hung.
  [[nodiscard]] double patience_seconds() const { return std::max(30.0, 20 * first_.seconds); }

private:
  ProgramRun first_;
  std::set<std::string> unrepeatable_;
};

} // namespace callcost
