#pragma once

#include "cpu/watchdog.hpp"
#include "model/job.hpp"
#include "schedule/stopwatch.hpp"

#include <memory>

namespace callcost {

// A candidate's library, ready to run its grid on the calling thread.
class CpuLauncher {
public:
  // `arguments` points at each of the kernel's, and must outlive this.
  CpuLauncher(const Candidate& candidate, const Extent& elements, void* const* arguments,
              double timeout_seconds);

  // At another address than the last load's.
  void reload();
  Stopwatch::Reading launch();

private:
  // The same layout as in variants/cpu/launch.hpp.
  struct GridLaunch {
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    void* const* arguments;
  };
  struct Close {
    void operator()(void* library) const;
  };

  std::string library_;
  GridLaunch launch_;
  Watchdog watchdog_;
  std::unique_ptr<void, Close> loaded_;
  void (*run_)(const GridLaunch*) = nullptr;
};

} // namespace callcost
