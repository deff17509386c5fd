#include "tools/gpus.hpp"

#include "model/architecture.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

namespace callcost {

bool runs_on(const std::string& arch, const Device& device) {
  const int built = architecture_number(arch).value_or(0);
  const int present = architecture_number(device.arch).value_or(-1);
  return arch.ends_with('a') ? built == present : built / 10 == present / 10 && built <= present;
}

Descriptor lock_device(const Device& device, Sharing sharing) {
  // The lock lies in /tmp whatever TMPDIR says, so that every user and job meets the same file.
  return lock_file(
      fmt::format("/tmp/callcost-{}.lock", device.uuid),
      [] { note("waiting for another run on this GPU"); }, sharing);
}

} // namespace callcost
