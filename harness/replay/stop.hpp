#pragma once

#include "model/replay.hpp"
#include "replay/program_launch.hpp"
#include "replay/program_state.hpp"

namespace callcost {

// Does a stop's task in the current context, which must be idle, and emits its events. It leaves
// memory and the context as they were, unless a kernel faults or hangs, which ends the process.
// Throws an Obstacle or an Error if the launch cannot be replayed.
void replay_launch(const ReplayStop& stop, const InterceptedLaunch& launch,
                   CUfunc_cache cache_preference, const std::vector<Allocation>& allocations);

} // namespace callcost
