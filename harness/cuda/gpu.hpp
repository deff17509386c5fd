#pragma once

#include "cuda/driver.hpp"
#include "model/job.hpp"
#include "schedule/scheduler.hpp"

#include <array>
#include <chrono>

namespace callcost {

DeviceList list_gpus();

struct DeviceCopy {
  CUdeviceptr to = 0;
  CUdeviceptr from = 0;
  std::uint64_t bytes = 0;
};

// One device's context and stream, and the harness's own kernels on it.
class Gpu {
public:
  // The primary context of the settings' device, or the one that a user's program has made current.
  enum class Context { primary, current };

  explicit Gpu(const JobSettings& settings, Context context = Context::primary);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] CUstream stream() const { return stream_.get(); }
  [[nodiscard]] std::uint64_t free_bytes() const;
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  // What may be spoiling the times just now, each with its remedy.
  [[nodiscard]] std::vector<std::string> disturbances() const;

  // Arguments must have the very types that the kernel in instrument.cu declares.
  template <typename... Arguments> void launch_own(const char* kernel, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    launch_grid(kernel, 8 * static_cast<unsigned>(device_.multiprocessors), 256, pointers.data());
  }

  // Work queued between these two starts only after the second.
  void close_gate();
  // False if the gate may have timed out first.
  bool open_gate();
  // From here on nothing is held back.
  void give_up_gate() { has_gate_ = false; }

  void queue(const DeviceCopy& copy);

  // Gives each thread that much stack. Empty returns to the driver's default, if it was left.
  void set_stack_limit(std::optional<std::uint64_t> bytes);

  // Queues a kernel that only waits.
  void spin(long long cycles);

  // Gives the threads' stacks another place. A context keeps them in one, and which one changes the
  // time of a kernel that spills or saves registers by a percent or two. The GPU must be idle.
  // Returns how long to wait before timing: for milliseconds after memory is freed, a kernel gets a
  // tenth less bandwidth, presumably while the driver clears it, and no call waits for that.
  [[nodiscard]] std::chrono::nanoseconds move_local_memory();

  // Reads through twice the L2's size. Writing would leave dirty lines for the next kernel to
  // flush.
  void evict_l2();

  // If the GPU hangs or faults first, this ends the process. A hang is the suspect's. A fault
  // shows in every event, so it is the suspect's only if nothing else was queued.
  void await(CUevent event, const std::string& suspect, bool is_only_suspect,
             const char* what = "the kernel") const;
  void await_all(const std::string& suspect, const char* what = "the kernel");

private:
  void launch_grid(const char* kernel, unsigned blocks, unsigned threads, void** arguments);

  Device device_;
  std::chrono::duration<double> timeout_;
  const char* timeout_name_;
  Stream stream_;
  Module instrument_;
  TimerEvent drained_;
  PinnedMemory opened_; // the ticket of the last gate that was opened
  unsigned ticket_ = 0;
  std::chrono::steady_clock::time_point gate_closed_;
  bool has_gate_ = true;
  bool is_profiled_;
  std::optional<std::size_t> default_stack_bytes_; // while another limit is set
  DeviceMemory eviction_;
  Random random_{std::random_device{}()};
};

} // namespace callcost
