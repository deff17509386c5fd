#pragma once

#include "contest/arena.hpp"

namespace callcost {

std::unique_ptr<Target> gpu_target(const JobSettings& settings);

} // namespace callcost
