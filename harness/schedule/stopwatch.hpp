#pragma once

// This header uses the standard library alone, since `host` builds its runtime processes with it.

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <ctime>

namespace callcost {

// Times this thread from its construction on.
class Stopwatch {
public:
  struct Reading {
    double wall_ns = 0;
    double running_ns = 0; // without the time for which other programs had the core
  };

  [[nodiscard]] Reading read() const {
    const auto wall_ns = std::chrono::duration<double, std::nano>(Clock::now() - start_).count();
    const auto running_ns = processor_ns() - start_processor_ns_;
    // The thread's own clock is slow to read, coarse in some sandboxes, and blind to waiting. So it
    // stands in only if another program took the core, and the thread waited for nothing itself.
    const auto usage = thread_usage();
    const bool was_only_preempted =
        usage.ru_nivcsw > start_usage_.ru_nivcsw && usage.ru_nvcsw == start_usage_.ru_nvcsw;
    return {wall_ns, was_only_preempted ? std::min(wall_ns, running_ns) : wall_ns};
  }

private:
  using Clock = std::chrono::steady_clock;

  static rusage thread_usage() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
  }

  static double processor_ns() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
  }

  rusage start_usage_ = thread_usage();
  double start_processor_ns_ = processor_ns();
  Clock::time_point start_ = Clock::now();
};

} // namespace callcost
