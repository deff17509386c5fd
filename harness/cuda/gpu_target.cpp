#include "cuda/gpu_target.hpp"

#include "cuda/launcher.hpp"
#include "verify/sizes.hpp"

#include <map>

namespace callcost {
namespace {

class GpuWorkloadBuffers : public WorkloadBuffers {
public:
  GpuWorkloadBuffers(Gpu& gpu, const HostData& host, bool cold_l2, std::optional<Timer> timer)
      : gpu_(gpu), group_(host.group()), buffers_(host), counters_(sizeof(Tally)),
        cold_l2_(cold_l2), timer_(timer) {}

  void require_sound() override { gpu_.await_all(""); }

  void fill(std::size_t output, unsigned char byte) override { buffers_.at(output).fill(byte); }

  void keep_after_zeros(std::size_t output) override {
    const auto& memory = buffers_.at(output);
    const auto& kept = after_zeros_.try_emplace(output, memory.size()).first->second;
    check(driver().cuMemcpyDtoD(kept.address(), memory.address(), kept.size()), "copy on the GPU");
  }

  void scan(std::size_t output, const Field& field, Tally& tally) override {
    const auto& argument = group_.arguments[output];
    const CUdeviceptr zeros =
        field.is_float() ? 0 : after_zeros_.at(output).address() + field.offset;
    counters_.upload(&tally, sizeof tally);
    gpu_.launch_own("scan", buffers_.at(output).address() + field.offset, zeros,
                    length_of(argument, group_), argument.element.size, field.size(),
                    infinity_bits(field), counters_.address());
    counters_.download(&tally, sizeof tally);
  }

  std::vector<std::byte> guard_of(std::size_t buffer) override {
    const auto& memory = buffers_.at(buffer);
    std::vector<std::byte> guard(guard_bytes);
    memory.download(guard.data(), guard_bytes, memory.size() - guard_bytes);
    return guard;
  }

  std::vector<std::byte> gather(std::size_t output,
                                const std::vector<std::uint64_t>& indices) override {
    const auto size = group_.arguments[output].element.size;
    const DeviceMemory places(indices.size() * sizeof(std::uint64_t));
    places.upload(indices.data(), places.size());
    const DeviceMemory gathered(indices.size() * size);
    gpu_.launch_own("gather", buffers_.at(output).address(), places.address(), indices.size(), size,
                    gathered.address());
    std::vector<std::byte> elements(gathered.size());
    gathered.download(elements.data(), elements.size());
    return elements;
  }

  std::uint64_t checksum(Role role) override {
    counters_.fill(0);
    for (std::size_t position = 0; position < group_.arguments.size(); ++position) {
      if (group_.arguments[position].role == role) {
        const auto& buffer = buffers_.at(position);
        gpu_.launch_own("checksum", buffer.address(), buffer.size() / sizeof(std::uint64_t),
                        counters_.address());
      }
    }
    std::uint64_t sum = 0;
    counters_.download(&sum, sizeof sum);
    return sum;
  }

  void restore_inputs() override { buffers_.upload_inputs(); }

  std::unique_ptr<CandidateBench> bench(const std::vector<Candidate>& candidates,
                                        bool is_careful) override {
    std::vector<std::shared_ptr<Launchable>> launchers;
    launchers.reserve(candidates.size());
    for (const auto& candidate : candidates) {
      launchers.push_back(std::make_shared<Launcher>(gpu_, candidate, buffers_));
    }
    return std::make_unique<KernelBench>(gpu_, std::move(launchers), cold_l2_, is_careful);
  }

  std::optional<Timer> timer() override { return timer_; }

  [[nodiscard]] double overhead_ns() const override {
    double overhead = cold_l2_ ? 100e3 : launch_overhead_ns;
    for (std::size_t position = 0; position < group_.arguments.size(); ++position) {
      if (group_.arguments[position].is_restored()) {
        overhead += copy_overhead_ns(buffers_.at(position).size());
      }
    }
    return overhead;
  }

  std::vector<std::string> disturbances() override { return gpu_.disturbances(); }

private:
  Gpu& gpu_;
  const Group& group_;
  Buffers buffers_;
  DeviceMemory counters_;
  std::map<std::size_t, DeviceMemory> after_zeros_;
  bool cold_l2_;
  std::optional<Timer> timer_;
};

class GpuTarget : public HarnessTarget {
public:
  explicit GpuTarget(const JobSettings& settings) : gpu_(settings), cold_l2_(settings.cold_l2) {
    if (settings.task == JobTask::time) {
      timer_ = measure_event_timer(gpu_);
    }
  }

  // Stacks and loaded code come out of the same memory as the buffers.
  std::uint64_t make_room_for(const Group& group) override {
    gpu_.set_stack_limit(group.stack_limit_bytes);
    return gpu_.free_bytes() / 5 * 4;
  }

  std::unique_ptr<WorkloadBuffers> workload_buffers(const HostData& host) override {
    return std::make_unique<GpuWorkloadBuffers>(gpu_, host, cold_l2_, timer_);
  }

private:
  Gpu gpu_;
  bool cold_l2_;
  std::optional<Timer> timer_;
};

} // namespace

std::unique_ptr<HarnessTarget> gpu_target(const JobSettings& settings) {
  // A kernel loaded lazily, at its first launch, waits for the gate that waits for it.
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  setenv("CUDA_MODULE_DATA_LOADING", "EAGER", 1);
  return std::make_unique<GpuTarget>(settings);
}

} // namespace callcost
