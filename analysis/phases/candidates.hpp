#pragma once

// Which APIs and devices this machine has, and the programs that run on them.

#include "phases/sampling.hpp"
#include "tools/meson_folder.hpp"

namespace callcost {

// The API of the loop on one CPU core, which is run as the others are, but has no row in a result.
inline constexpr const char* plain_loop_api = "none";

// A row and the program that measures it. One that cannot run has no command, and says why.
struct ApiCandidate {
  ApiRow row;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;

  // Times that came before a wrong answer or a crash are not to be trusted, and are dropped.
  void rule_out(Status status, const std::string& reason);
};

struct ApiCandidates {
  MesonFolder folder; // of the programs and their kernels
  std::vector<ApiCandidate> all;
};

// Builds the programs that the settings choose, and asks them for their devices. Each workload with
// a row that can run also gets a plain loop. Of `result`, the processor and the workloads are read.
ApiCandidates find_api_candidates(const PhasesSettings& settings, const OptionalGpu& gpu,
                                  const PhasesResult& result);

} // namespace callcost
