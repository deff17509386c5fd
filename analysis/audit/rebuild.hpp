#pragma once

// The static half of an audit: makes each build, and reads its kernels.

#include "audit/result.hpp"
#include "project/build_runner.hpp"

namespace callcost {

struct RebuildSettings {
  Words only;                 // patterns of builds; as-built is always made
  Words moves;                // functions that the user names
  std::size_t most_moves = 0; // of those that the audit chooses
  bool links_programs = false;
};

// Fills Audit::builds for Audit::arch. Gives each one's program, or an empty path.
std::vector<Path> rebuild_each_way(BuildRunner& build_runner, const Target& target,
                                   const RebuildSettings& settings, Audit& audit);

// Fills Audit::builds from two programs as they are.
void read_both_binaries(const BuildRunner& build_runner, const Path& against, const Path& own,
                        Audit& audit);

} // namespace callcost
