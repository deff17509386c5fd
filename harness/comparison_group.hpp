#pragma once

#include "verify/workload_buffers.hpp"

namespace callcost {

// Verifies each candidate, then times those that are right against each other, and verifies them
// again.
void run_comparison(HarnessTarget& target, const JobSettings& settings,
                    const ComparisonGroup& comparison);

} // namespace callcost
