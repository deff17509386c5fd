#pragma once

#include "model/architecture.hpp"
#include "model/kernel.hpp"

namespace callcost {

// Empty for an unknown architecture or figure. A block that cannot launch gives 0 active warps.
// It assumes the largest shared memory carve-out, and that a kernel opts in beyond 48 KiB.
std::optional<Occupancy> theoretical_occupancy(const std::string& arch, const Resources& resources,
                                               std::int64_t block_size,
                                               std::int64_t dynamic_shared_bytes = 0);

// The lowest register count, from the kernel's own on, at which exactly that many warps fit.
OptionalCount registers_that_hold_at(std::int64_t warps, const std::string& arch,
                                     Resources resources, std::int64_t block_size,
                                     std::int64_t dynamic_shared_bytes);

} // namespace callcost
