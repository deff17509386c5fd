#include "system/parallel.hpp"

#include "system/environment.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace callcost {

std::size_t usable_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return static_cast<std::size_t>(std::max(CPU_COUNT(&cores), 1));
}

// The generator reads the variable too.
void limit_jobs(std::size_t jobs) { setenv("CALLCOST_JOBS", std::to_string(jobs).c_str(), 1); }

std::size_t job_limit() {
  const auto jobs = std::strtoul(environment_variable("CALLCOST_JOBS").c_str(), nullptr, 10);
  return jobs > 0 ? jobs : usable_cores();
}

void for_each_in_parallel(std::size_t count, std::size_t threads,
                          const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> failures(std::min(count, threads));
  std::vector<std::jthread> workers;
  workers.reserve(failures.size());
  for (auto& failure : failures) {
    workers.emplace_back([&] {
      try {
        for (auto index = next++; index < count; index = next++) {
          work(index);
        }
      } catch (...) {
        failure = std::current_exception();
        next = count;
      }
    });
  }
  workers.clear();
  for (const auto& failure : failures) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

} // namespace callcost
