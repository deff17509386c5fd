#pragma once

#include <functional>

namespace callcost {

// The cores that this process may run on. A batch system allows fewer than the machine has.
std::size_t usable_cores();

// Limits how many compilers run at once, here and in the programs that this one starts.
void limit_jobs(std::size_t jobs);
std::size_t job_limit();

// Calls `work` with each index under `count`. The first exception stops the rest, and is thrown.
void for_each_in_parallel(std::size_t count, std::size_t threads,
                          const std::function<void(std::size_t)>& work);

} // namespace callcost
