#pragma once

// The static half of an audit: makes each build, and reads its kernels.

#include "audit/result.hpp"
#include "project/build_runner.hpp"

namespace callcost {

struct StudySettings {
  Words only;                 // patterns of builds; as-built is always made
  Words moves;                // functions that the user names
  std::size_t most_moves = 0; // of those that the audit chooses
  bool links_programs = false;
};

// Fills Audit::builds for Audit::arch. Gives each one's program, or an empty path.
std::vector<Path> study_builds(Workshop& workshop, const Target& target,
                               const StudySettings& settings, Audit& audit);

// Fills Audit::builds from two programs as they are.
void study_binaries(const Workshop& workshop, const Path& against, const Path& own, Audit& audit);

} // namespace callcost
