#pragma once

#include <functional>

namespace callcost {

// Those that this process may run on, which under a batch system are fewer than the machine's.
std::size_t usable_cores();

// Calls `work` with each index under `count`. The first exception stops the rest, and is thrown.
void for_each_in_parallel(std::size_t count, std::size_t threads,
                          const std::function<void(std::size_t)>& work);

} // namespace callcost
