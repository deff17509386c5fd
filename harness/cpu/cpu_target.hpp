#pragma once

#include "verify/workload_buffers.hpp"

namespace callcost {

// Runs each candidate's threads one after another, on one core.
std::unique_ptr<HarnessTarget> cpu_target(const JobSettings& settings);

} // namespace callcost
