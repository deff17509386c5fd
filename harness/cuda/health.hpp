#pragma once

#include "system/shared_library.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace callcost {

// What NVML says about the GPU. Where it is missing or will not answer, nothing is reported.
class Nvml {
public:
  explicit Nvml(const std::string& library);

  [[nodiscard]] std::optional<std::string> driver_version() const;

  // As NVML and nvidia-smi do: after "MIG-" for a MIG device, and otherwise after "GPU-". CUDA
  // gives the bytes alone.
  [[nodiscard]] std::string format_uuid(std::span<const std::byte, 16> uuid) const;

  [[nodiscard]] bool is_at_power_limit(const std::string& uuid) const;

  // What would disturb a timing at this moment, each with its remedy.
  [[nodiscard]] std::vector<std::string> disturbances(const std::string& uuid) const;

private:
  // Returns -1 if the function cannot be had.
  template <typename... Arguments> int call(const char* name, Arguments... arguments) const;
  // Null if NVML does not know it.
  [[nodiscard]] void* find_device(const std::string& uuid) const;
  unsigned long long throttle_reasons(void* device) const;
  unsigned process_count(const char* query, void* device) const;

  std::optional<SharedLibrary> library_;
};

// The driver's own.
const Nvml& nvml();

} // namespace callcost
