#pragma once

#include "model/job.hpp"

namespace callcost {

// Finds the group's symbols and set-up kernels in the candidate's cubin or library. Their mangled
// names differ from one boundary to the next.
void locate_symbols(const Group& group, Candidate& candidate);

} // namespace callcost
