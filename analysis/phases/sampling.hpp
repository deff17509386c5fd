#pragma once

#include "phases/candidates.hpp"

namespace callcost {

// Adds the chosen rows to the result, and has the harness sample those that can run. After Ctrl-C
// it returns with the samples so far. Of `limits`, only the runs and the seconds are read.
void sample_phases(PhasesResult& result, const ApiCandidates& candidates, const RowChoice& choice,
                   PhasesJob limits);

} // namespace callcost
