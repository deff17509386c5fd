#pragma once

// Runs a user's command with the replay library in it, and again whenever a kernel takes it down.

#include "model/replay.hpp"
#include "project/program_runner.hpp"
#include "tools/harness_client.hpp"

namespace callcost {

struct StopOutcome : ComparisonOutcome {
  std::optional<std::string> obstacle; // why the launch could not be replayed
};

struct ReplayedCommand {
  const ProgramRunner& runner;
  Path binary;
  double patience_seconds = 0; // how long it may be silent, besides the time at its stops
  // Says how a run that was replayed differs from the program's usual one, if it does.
  std::function<std::optional<std::string>(const ProgramRun&)> difference_of;
};

// One outcome for each stop. A candidate that fails at one stop is left out of its kernel's others.
std::vector<StopOutcome> run_stops(const ReplayedCommand& command, const ReplayJob& job);

// The cubin of the replay library's own kernels. `unit` gives the host compiler that nvcc accepts.
std::string compile_instrument(const BuildStep& unit, const std::string& arch);

} // namespace callcost
