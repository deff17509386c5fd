#include "cuda/health.hpp"

#include <fmt/core.h>

#include <array>

namespace callcost {
namespace {

// nvml.h is not in every toolkit, so the few things used here are declared from its reference.
constexpr int nvml_insufficient_size = 7;
constexpr unsigned long long power_reasons = 0x4 | 0x80;       // power cap, power brake
constexpr unsigned long long heat_reasons = 0x8 | 0x20 | 0x40; // slowdown, thermal (both kinds)

} // namespace

template <typename... Arguments> int Nvml::call(const char* name, Arguments... arguments) const {
  auto* function = library_ ? library_->optional_function<int(Arguments...)>(name) : nullptr;
  return function != nullptr ? function(arguments...) : -1;
}

Nvml::Nvml(const std::string& library) {
  try {
    library_.emplace(library);
  } catch (const Error&) {
    return;
  }
  if (call("nvmlInit_v2") != 0) {
    library_.reset();
  }
}

const Nvml& nvml() {
  static const Nvml installed("libnvidia-ml.so.1");
  return installed;
}

void* Nvml::find_device(const std::string& uuid) const {
  void* device = nullptr;
  return call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) == 0 ? device : nullptr;
}

unsigned long long Nvml::throttle_reasons(void* device) const {
  // A MIG device has its own processes, but its clocks are the whole GPU's.
  void* whole = nullptr;
  if (call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device, &whole) != 0) {
    whole = device;
  }
  unsigned long long reasons = 0;
  call("nvmlDeviceGetCurrentClocksThrottleReasons", whole, &reasons);
  return reasons;
}

bool Nvml::is_at_power_limit(const std::string& uuid) const {
  void* device = find_device(uuid);
  return device != nullptr && (throttle_reasons(device) & power_reasons) != 0;
}

unsigned Nvml::process_count(const char* query, void* device) const {
  unsigned count = 0;
  void* no_room = nullptr;
  return call(query, device, &count, no_room) == nvml_insufficient_size ? count : 0;
}

std::string Nvml::format_uuid(std::span<const std::byte, 16> uuid) const {
  std::string digits;
  for (std::size_t byte = 0; byte < uuid.size(); ++byte) {
    const bool starts_part = byte == 0 || (byte >= 4 && byte <= 10 && byte % 2 == 0);
    digits += fmt::format("{}{:02x}", starts_part ? "-" : "", std::to_integer<int>(uuid[byte]));
  }
  const bool is_mig =
      find_device("GPU" + digits) == nullptr && find_device("MIG" + digits) != nullptr;
  return (is_mig ? "MIG" : "GPU") + digits;
}

std::optional<std::string> Nvml::driver_version() const {
  std::array<char, 96> text{};
  const auto size = static_cast<unsigned>(text.size());
  return call("nvmlSystemGetDriverVersion", text.data(), size) == 0
             ? std::optional<std::string>(text.data())
             : std::nullopt;
}

std::vector<std::string> Nvml::disturbances(const std::string& uuid) const {
  void* device = find_device(uuid);
  if (device == nullptr) {
    return {};
  }
  std::vector<std::string> found;
  const auto reasons = throttle_reasons(device);
  const std::string remedy =
      " Times and ratios are those at the lower clocks, and their drift widens the intervals. "
      "For steady times, lock a lower clock with nvidia-smi -lgc.";
  if ((reasons & heat_reasons) != 0) {
    found.push_back("The GPU throttled its clocks to stay cool." + remedy);
  } else if ((reasons & power_reasons) != 0) {
    found.push_back("The GPU throttled its clocks at its power limit." + remedy);
  }
  if (process_count("nvmlDeviceGetComputeRunningProcesses_v3", device) > 1 ||
      process_count("nvmlDeviceGetGraphicsRunningProcesses_v3", device) > 0) {
    found.emplace_back("Other work was on the GPU, and its time slices count as the kernels'. Stop "
                       "it (nvidia-smi lists it), or pick an idle GPU with --device.");
  }
  return found;
}

} // namespace callcost
