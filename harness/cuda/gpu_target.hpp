#pragma once

#include "contest/arena.hpp"

namespace callcost {

std::unique_ptr<ContestTarget> gpu_target(const JobSettings& settings);

} // namespace callcost
