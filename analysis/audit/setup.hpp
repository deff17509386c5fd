#pragma once

// What `audit` and `tune` both start from: the target, its toolkit, and the means to build and time
// it.

#include "audit/timing.hpp"
#include "system/interrupt.hpp"

namespace callcost {

struct AuditSetup {
  // Refuses what it can before anything is built.
  explicit AuditSetup(const AuditSettings& settings);

  Target target;
  Audit audit;
  Toolkit toolkit;
  std::vector<Path> binaries; // the user's own, and then that of --against
  std::optional<ProgramRunner> runner;
  std::optional<Device> gpu; // empty with no command
  InterruptGuard guard;
  Path folder;
  BuildRunner build_runner;
  std::optional<AuditTiming> timing; // empty with no GPU
};

// Gives each build's kernels their occupancy and their code_change, and makes their paths relative.
void describe_kernels(Audit& audit, std::int64_t block_size);

// A result that is shared should not name the folders of the machine that made it.
void make_paths_relative(Audit& audit);

} // namespace callcost
