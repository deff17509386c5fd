#include "tools/gpus.hpp"

#include "model/architecture.hpp"
#include "model/error.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

namespace callcost {

bool runs_on(const std::string& arch, const Device& device) {
  const int built = architecture_number(arch).value_or(0);
  const int present = architecture_number(device.arch).value_or(-1);
  return arch.ends_with('a') ? built == present : built / 10 == present / 10 && built <= present;
}

void require_driver_for(const Toolkit& toolkit, const Device& device) {
  const int needed = toolkit.release().major;
  const int known = device.driver_cuda ? parse_release(*device.driver_cuda).major : needed;
  if (known < needed) {
    throw tool_failed(
        fmt::format("the NVIDIA driver is for CUDA {}, and cannot run what CUDA {} builds ({})",
                    *device.driver_cuda, toolkit.version, toolkit.nvcc.string()),
        fmt::format("Use a toolkit of CUDA {}, or update the driver to one for CUDA {}.", known,
                    needed));
  }
}

std::optional<std::string> OptionalGpu::obstacle_for(const Toolkit& toolkit) const {
  if (!device) {
    return reason_without;
  }
  try {
    require_driver_for(toolkit, *device);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

Descriptor lock_device(const Device& device, Sharing sharing) {
  // The lock lies in /tmp whatever TMPDIR says, so that every user and job meets the same file.
  return lock_file(
      fmt::format("/tmp/callcost-{}.lock", device.uuid),
      [] { note("waiting for another run on this GPU"); }, sharing);
}

} // namespace callcost
