#pragma once

// What the user's own program prints, writes and launches. Each build's runs are compared with it.

#include "audit/result.hpp"
#include "project/program_runner.hpp"

namespace callcost {

// A kernel with less of the time than this keeps no rounds going, and makes no audit fall back from
// replay to whole-program runs.
inline constexpr double minor_share = 0.01;

// A description of each output that differs, by the name of the output.
using Differences = std::map<std::string, std::string>;

class Original {
public:
  // Runs the program twice, to learn which outputs repeat. Throws if it cannot be timed.
  Original(const ProgramRunner& runner, const Path& program, bool lists_launches, Audit& audit);

  // Two runs can agree by chance, so a `rerun` of the baseline goes on testing what is repeatable.
  void compare(const ProgramRun& run, bool is_rerun, Differences& differences);
  // Why the run must not be timed: a build that does less than the original would look faster.
  [[nodiscard]] std::optional<std::string> fault_of(const ProgramRun& run,
                                                    bool needs_every_kernel) const;
  [[nodiscard]] std::vector<std::string> repeatable(const Differences& differences) const;
  // How a further run of the same program differs in what it should repeat.
  std::optional<std::string> difference_of(const ProgramRun& run);
  void list_outputs(Audit& audit) const;

  // The kernels that both runs launched.
  [[nodiscard]] const KernelTraces& kernels() const { return first_.kernels; }
  [[nodiscard]] bool repeats_launches(const std::string& kernel) const {
    return !varying_kernels_.contains(kernel);
  }
  [[nodiscard]] double seconds() const { return first_.seconds; }
  // A build that is silent for this long has hung.
  [[nodiscard]] double patience_seconds() const { return std::max(30.0, 20 * first_.seconds); }

private:
  ProgramRun first_;
  std::set<std::string> unrepeatable_;
  std::set<std::string> varying_kernels_;
};

} // namespace callcost
