#pragma once

// Times each build's kernels by replay, and concludes.

#include "audit/replayer.hpp"

namespace callcost {

// What the launches of one build of a kernel may take, at all its stops together.
inline constexpr double replay_seconds_per_build = 0.15;

struct ReplayedBuild {
  std::vector<Path> binaries; // that hold its machine code; with none, it is not replayed
  // From one run of its own program. A build with no program is wrong if its replay fails.
  const KernelTraces* own_run = nullptr;
};

// Gives each replayed kernel its time and its `memory`, and every other one the reason. A build
// gets a total if its kernels that were not replayed are minor. `builds` are as in Audit::builds.
void time_by_replay(Replayer& replayer, const std::vector<ReplayedBuild>& builds, Audit& audit);

// How many module loads a stop takes where their number must be fixed beforehand.
std::size_t fixed_loads_for(const SampledLaunch& sample);

} // namespace callcost
