#pragma once

#include <sys/resource.h>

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
    // The thread's own clock is slow to read, and coarse in some sandboxes, so it stands in only
    // where the wall clock is known to be wrong.
    const auto running_ns = processor_ns() - start_processor_ns_;
    return {wall_ns, preemptions() == start_preemptions_ ? wall_ns : std::min(wall_ns, running_ns)};
  }

private:
  using Clock = std::chrono::steady_clock;

  static long preemptions() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
  }

  static double processor_ns() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
  }

  long start_preemptions_ = preemptions();
  double start_processor_ns_ = processor_ns();
  Clock::time_point start_ = Clock::now();
};

} // namespace callcost
