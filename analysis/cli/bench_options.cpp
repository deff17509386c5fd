#include "cli/bench_options.hpp"

#include "cli/command.hpp"
#include "model/names.hpp"
#include "system/console.hpp"
#include "tools/gpus.hpp"
#include "tools/harness_client.hpp"

#include <fmt/core.h>

namespace callcost {

std::vector<Option> BenchOptions::options() {
  const JobSettings defaults;
  return {
      device_option(),
      {"--seconds", "S", &seconds_,
       fmt::format("The most time to spend on an undecided variant (default {})",
                   defaults.seconds_per_variant)},
      {"--cold-l2", "", &cold_l2_, "Evict the L2 cache before each timed launch"},
      {"--timeout", "S", &timeout_,
       fmt::format("Count a launch as hung after this long (default {})",
                   defaults.timeout_seconds)},
      {"--memory-limit", "MIB", &memory_limit_, "Shrink the workloads to fit this much memory"},
  };
}

Option BenchOptions::device_option() {
  return {"--device", "N", &device_, "The GPU to use, in CUDA's numbering (default 0)"};
}

JobSettings BenchOptions::settings() const {
  JobSettings settings{.cold_l2 = cold_l2_};
  settings.device =
      static_cast<int>(within<std::int64_t>("--device", device_.value_or(0), 0, 1023));
  settings.seconds_per_variant =
      within("--seconds", seconds_.value_or(settings.seconds_per_variant), 0.001, 3600.0);
  settings.timeout_seconds =
      within("--timeout", timeout_.value_or(settings.timeout_seconds), 0.01, 86400.0);
  if (memory_limit_) {
    settings.memory_limit_bytes = within<std::int64_t>("--memory-limit", *memory_limit_, 1, 1 << 30)
                                  << 20;
  }
  return settings;
}

std::optional<Device> BenchOptions::find_device(std::string& absence) const {
  const auto device_list = list_devices(default_harness());
  absence = device_list.absence;
  if (device_list.is_broken) {
    throw tool_failed(absence, "See what nvidia-smi says, or use --no-gpu for static figures.");
  }
  const auto ordinal = static_cast<std::size_t>(settings().device);
  if (ordinal < device_list.devices.size()) {
    return device_list.devices[ordinal];
  }
  if (!device_) {
    return std::nullopt;
  }
  std::vector<std::string> present;
  present.reserve(device_list.devices.size());
  for (const auto& device : device_list.devices) {
    present.push_back(fmt::format("{} ({})", device.ordinal, device.name));
  }
  throw bad_input(fmt::format("there is no --device {}", ordinal),
                  present.empty() ? fmt::format("Leave it out: {}.", absence)
                                  : fmt::format("Choose {}.", listed(present, "or")));
}

OptionalGpu BenchOptions::optional_gpu() const {
  std::string absence;
  try {
    auto device = find_device(absence);
    const char* remedy =
        absence == no_driver
            ? "It takes an NVIDIA GPU and its driver: sudo apt-get install nvidia-driver"
            : "See what nvidia-smi says, and whether CUDA_VISIBLE_DEVICES hides it.";
    return {std::move(device), Status::unavailable, absence + ". " + remedy};
  } catch (const Error& error) {
    if (error.code() != ExitCode::tool_failed) {
      throw;
    }
    return {std::nullopt, Status::failed,
            absence.empty() ? error.what() : absence + ". See what nvidia-smi says."};
  }
}

} // namespace callcost
