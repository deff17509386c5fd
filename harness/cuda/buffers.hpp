#pragma once

#include "cuda/gpu.hpp"
#include "verify/host_data.hpp"

namespace callcost {

// A group's buffers on the GPU, by their arguments' positions.
class Buffers {
public:
  explicit Buffers(const HostData& host);

  [[nodiscard]] const HostData& host() const { return host_; }
  // A value has no memory.
  [[nodiscard]] const DeviceMemory& at(std::size_t position) const { return memory_[position]; }
  [[nodiscard]] std::vector<std::uint64_t> addresses() const;
  // The copy that puts an inout buffer back as it began, or a scratch buffer to zeros.
  [[nodiscard]] DeviceCopy restoring(std::size_t position) const;
  void upload_inputs() const;

private:
  void initialise(std::size_t position, const DeviceMemory& memory) const;

  const HostData& host_;
  std::vector<DeviceMemory> memory_;
  std::map<std::size_t, DeviceMemory> originals_;
};

} // namespace callcost
