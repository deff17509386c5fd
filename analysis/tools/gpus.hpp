#pragma once

#include "model/job.hpp"
#include "model/status.hpp"
#include "system/files.hpp"
#include "system/toolkit.hpp"

namespace callcost {

// For a command in which a missing or broken driver costs only the rows that need it.
struct OptionalGpu {
  std::optional<Device> device;
  Status status_without = Status::unavailable; // of those rows
  std::string reason_without;

  // Why the rows that need CUDA cannot run: there is no device, or its driver is too old.
  [[nodiscard]] std::optional<std::string> obstacle_for(const Toolkit& toolkit) const;
};

// Whether a cubin for that architecture loads on the device.
bool runs_on(const std::string& arch, const Device& device);

// A driver loads the machine code of every toolkit of its own major release, and of earlier ones.
// Throws if the toolkit is of a later one.
void require_driver_for(const Toolkit& toolkit, const Device& device);

// Two runs on one GPU would time each other's kernels. Work that times nothing can share it.
[[nodiscard]] Descriptor lock_device(const Device& device, Sharing sharing = Sharing::exclusive);

} // namespace callcost
