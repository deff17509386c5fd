#pragma once

// The timed half of an audit: runs each build's program in balanced order, checks what it
// produces, and concludes.

#include "audit/result.hpp"
#include "project/program_runner.hpp"

namespace callcost {

// `programs` has one for each of Audit::builds, or an empty path. Outputs are compared with those
// of `original`. Rounds past the first checkpoint are run only while they fit in `seconds`.
void time_programs(const ProgramRunner& runner, const Path& original,
                   const std::vector<Path>& programs, double seconds, Audit& audit);

} // namespace callcost
