#pragma once

#include "cuda/driver.hpp"
#include "verify/host_data.hpp"

namespace callcost {

// A group's inputs and outputs on the GPU.
class Buffers {
public:
  explicit Buffers(const HostData& host);

  [[nodiscard]] const HostData& host() const { return host_; }
  // By the argument's position; empty for a value.
  [[nodiscard]] const DeviceMemory& at(std::size_t position) const { return memory_[position]; }
  void upload_inputs() const;

private:
  const HostData& host_;
  std::vector<DeviceMemory> memory_;
};

} // namespace callcost
