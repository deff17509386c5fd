#pragma once

#include "cpu/watchdog.hpp"
#include "schedule/stopwatch.hpp"
#include "verify/launch_plan.hpp"

#include <memory>

namespace callcost {

// Puts an argument's first contents into its buffer: zeros for scratch. The guard becomes NaN, so
// that reading past the end shows in the output.
void initialise_buffer(std::span<std::byte> buffer, std::span<const std::byte> contents);

// A candidate's library, ready to run its grid on the calling thread.
class CpuLauncher {
public:
  // `buffers` has each argument's memory with its guard, and must outlive this.
  CpuLauncher(const Candidate& candidate, const HostData& host,
              std::vector<std::span<std::byte>> buffers, double timeout_seconds);

  // Loads the library at another address than before, sets its symbols and runs its set-up kernels.
  void reload();
  // Restores what the last launch wrote, and then times one.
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
  // What the set-up kernels left. It may point into this load's code.
  struct Snapshot {
    std::span<std::byte> place;
    std::vector<std::byte> contents;
  };

  Stopwatch::Reading run(const std::string& function, KernelLaunch& launch,
                         const Watchdog& watchdog);
  void initialise(Role role);

  Candidate candidate_;
  const HostData& host_;
  std::vector<std::span<std::byte>> buffers_;
  LaunchPlan plan_;
  Watchdog watchdog_;
  Watchdog setup_watchdog_;
  std::unique_ptr<void, Close> loaded_;
  std::vector<Snapshot> snapshots_;
};

} // namespace callcost
