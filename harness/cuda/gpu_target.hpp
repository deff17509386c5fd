#pragma once

#include "verify/workload_buffers.hpp"

namespace callcost {

std::unique_ptr<HarnessTarget> gpu_target(const JobSettings& settings);

} // namespace callcost
