#include "cpu/cpu_target.hpp"

#include "cpu/cpu_launcher.hpp"
#include "cpu/guarded_memory.hpp"
#include "events.hpp"
#include "verify/sizes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace callcost {
namespace {

// Of the time spent timing, how much may have gone to other programs.
constexpr double most_lost_fraction = 0.1;

class CpuBench : public CandidateBench {
public:
  CpuBench(std::vector<CpuLauncher> launchers, Stopwatch::Reading& total)
      : launchers_(std::move(launchers)), total_(total) {}

  void reload(const std::vector<std::size_t>& order) override {
    for (const auto index : order) {
      launchers_[index].reload();
    }
  }

  void launch(std::size_t index) override { launchers_[index].launch(); }

  std::vector<double> time_ns(const std::vector<std::size_t>& sequence) override {
    std::vector<double> times_ns;
    times_ns.reserve(sequence.size());
    for (const auto index : sequence) {
      const auto reading = launchers_[index].launch();
      total_.wall_ns += reading.wall_ns;
      total_.running_ns += reading.running_ns;
      // Ratios are taken as logarithms, and a coarse timer can read zero.
      times_ns.push_back(std::max(1.0, std::round(reading.running_ns)));
      beat();
    }
    return times_ns;
  }

private:
  std::vector<CpuLauncher> launchers_;
  Stopwatch::Reading& total_;
};

bool is_all(std::span<const std::byte> bytes, std::byte value) {
  return std::ranges::count(bytes, value) == std::ssize(bytes);
}

class CpuWorkloadBuffers : public WorkloadBuffers {
public:
  CpuWorkloadBuffers(const HostData& host, double timeout_seconds)
      : host_(host), group_(host.group()), timeout_seconds_(timeout_seconds) {
    for (const auto& argument : group_.arguments) {
      memory_.emplace_back(argument.element.size * length_of(argument, group_) + guard_bytes);
    }
    copy_inputs();
  }

  void fill(std::size_t output, unsigned char byte) override {
    std::ranges::fill(memory_[output].bytes(), std::byte{byte});
  }

  void keep_after_zeros(std::size_t output) override {
    const auto bytes = memory_[output].bytes();
    after_zeros_[output].assign(bytes.begin(), bytes.end());
  }

  void scan(std::size_t output, const Field& field, Tally& tally) override {
    const auto& argument = group_.arguments[output];
    for (std::uint64_t index = 0; index < length_of(argument, group_); ++index) {
      const auto start = index * argument.element.size;
      const auto holds = [&](std::span<const std::byte> buffer, unsigned char byte) {
        return is_all(buffer.subspan(start + field.offset, field.size()), std::byte{byte});
      };
      if (holds(memory_[output].bytes(), 0xFF) &&
          (field.is_float() || holds(after_zeros_.at(output), 0))) {
        ++tally.unwritten;
        tally.first_unwritten = std::min(tally.first_unwritten, index);
      } else if (std::isnan(read_number(&memory_[output].bytes()[start], field))) {
        ++tally.not_a_number;
        tally.first_not_a_number = std::min(tally.first_not_a_number, index);
      }
    }
  }

  std::vector<std::byte> guard_of(std::size_t buffer) override {
    const auto guard = memory_[buffer].bytes().last(guard_bytes);
    return {guard.begin(), guard.end()};
  }

  std::vector<std::byte> gather(std::size_t output,
                                const std::vector<std::uint64_t>& indices) override {
    const auto size = group_.arguments[output].element.size;
    std::vector<std::byte> elements;
    for (const auto index : indices) {
      std::ranges::copy(memory_[output].bytes().subspan(index * size, size),
                        std::back_inserter(elements));
    }
    return elements;
  }

  std::uint64_t checksum(Role role) override {
    std::uint64_t sum = 0;
    for (std::size_t position = 0; position < memory_.size(); ++position) {
      if (group_.arguments[position].role == role) {
        const auto bytes = memory_[position].bytes();
        sum = scrambled(sum) ^ std::hash<std::string_view>{}(
                                   {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      }
    }
    return sum;
  }

  void restore_inputs() override { copy_inputs(); }

  std::unique_ptr<CandidateBench> bench(const std::vector<Candidate>& candidates,
                                        bool /*is_careful*/) override {
    std::vector<std::span<std::byte>> buffers;
    std::ranges::transform(memory_, std::back_inserter(buffers), &GuardedMemory::bytes);
    std::vector<CpuLauncher> launchers;
    launchers.reserve(candidates.size());
    for (const auto& candidate : candidates) {
      launchers.emplace_back(candidate, host_, buffers, timeout_seconds_);
    }
    return std::make_unique<CpuBench>(std::move(launchers), total_);
  }

  [[nodiscard]] double overhead_ns() const override { return 2e3; }

  std::vector<std::string> disturbances() override {
    if (total_.running_ns >= (1 - most_lost_fraction) * total_.wall_ns) {
      return {};
    }
    return {"Other programs took the CPU while it was being timed, which widens the "
            "intervals. Run it again on a quiet machine."};
  }

private:
  void copy_inputs() {
    for (std::size_t position = 0; position < memory_.size(); ++position) {
      if (group_.arguments[position].role == Role::input) {
        initialise_buffer(memory_[position].bytes(), host_.bytes(position));
      }
    }
  }

  const HostData& host_;
  const Group& group_;
  double timeout_seconds_;
  std::vector<GuardedMemory> memory_;
  std::map<std::size_t, std::vector<std::byte>> after_zeros_;
  Stopwatch::Reading total_;
};

class CpuTarget : public HarnessTarget {
public:
  explicit CpuTarget(double timeout_seconds) : timeout_seconds_(timeout_seconds) {}

  // The inputs are held twice, and the rest of the machine needs some.
  std::uint64_t make_room_for(const Group& /*group*/) override {
    return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 4;
  }

  std::unique_ptr<WorkloadBuffers> workload_buffers(const HostData& host) override {
    return std::make_unique<CpuWorkloadBuffers>(host, timeout_seconds_);
  }

private:
  double timeout_seconds_;
};

} // namespace

std::unique_ptr<HarnessTarget> cpu_target(const JobSettings& settings) {
  return std::make_unique<CpuTarget>(settings.timeout_seconds);
}

} // namespace callcost
