#pragma once

#include "cuda/driver.hpp"
#include "model/job.hpp"

#include <array>
#include <chrono>

namespace callcost {

Census take_census();

// One device's context and stream, and the harness's own kernels on it.
class Gpu {
public:
  explicit Gpu(const JobSettings& settings);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] std::uint64_t free_bytes() const;

  // Arguments must have the very types that the kernel in instrument.cu declares.
  template <typename... Arguments> void launch_own(const char* kernel, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    launch_grid(kernel, 8 * static_cast<unsigned>(device_.multiprocessors), 256, pointers.data());
  }

  // Work queued between these two starts only after the second.
  void close_gate();
  void open_gate();

  // Reads through twice the L2's size. Writing would leave dirty lines for the next kernel to
  // flush.
  void evict_l2();

  // If the GPU hangs or faults first, this ends the process. A hang is the suspect's. A fault
  // shows in every event, so it is the suspect's only if nothing else was queued.
  void await(CUevent event, const std::string& suspect, bool is_only_suspect) const;
  void await_all(const std::string& suspect);

private:
  void launch_grid(const char* kernel, unsigned blocks, unsigned threads, void** arguments);

  Device device_;
  std::chrono::duration<double> timeout_;
  CUstream stream_ = nullptr;
  Module instrument_;
  TimerEvent drained_;
  volatile unsigned* opened_ = nullptr;
  CUdeviceptr opened_on_device_ = 0;
  unsigned ticket_ = 0;
  DeviceMemory eviction_;
};

} // namespace callcost
