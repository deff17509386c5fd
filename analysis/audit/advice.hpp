#pragma once

#include "audit/result.hpp"

namespace callcost {

// Sets each kernel's code_change, and each build's removed_kernels, against the first build.
void mark_code_changes(Audit& audit);

// One for each build that worked, besides the first: by time where that was measured, and
// otherwise by the losses that ptxas reports, and then by the calls that it removes.
std::vector<Advice> advise(const Audit& audit);

} // namespace callcost
