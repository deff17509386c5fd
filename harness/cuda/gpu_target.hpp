#pragma once

#include "verify/workload_buffers.hpp"

namespace callcost {

std::unique_ptr<ContestTarget> gpu_target(const JobSettings& settings);

} // namespace callcost
