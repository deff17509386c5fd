#include "cuda/kernel_bench.hpp"

#include "cuda/counters.hpp"
#include "cuda/health.hpp"

#include <algorithm>
#include <thread>

namespace callcost {
namespace {

// The driver's queue holds about a thousand entries. Past that a launch waits for the GPU, which
// is waiting at the gate.
constexpr std::size_t largest_batch = 128;
constexpr std::size_t entries_per_launch = 4; // with its events and an eviction

// A GPU may draw more than its power limit for about a second, and then pays it back by halving its
// clocks for a while. That changes the ratio of a kernel that computes to one that waits for
// memory, so a GPU that has met the limit rests between loads. After a long rest its clocks would
// idle.
constexpr int work_per_rest = 3;
constexpr std::chrono::nanoseconds longest_rest = std::chrono::milliseconds(100);
constexpr long long waking_cycles = 30'000'000;

} // namespace

KernelBench::KernelBench(Gpu& gpu, std::vector<std::shared_ptr<Launchable>> launchers, bool cold_l2,
                         bool is_careful)
    : gpu_(gpu), launchers_(std::move(launchers)), batch_size_(is_careful ? 1 : largest_batch),
      cold_l2_(cold_l2), timer_(gpu, cold_l2, is_careful) {
  for (const auto& launcher : launchers_) {
    const auto restores = launcher->restore_count();
    const auto fitting = largest_batch * entries_per_launch / (entries_per_launch + restores);
    batch_size_ = std::min(batch_size_, std::max<std::size_t>(fitting, 1));
  }
}

void KernelBench::launch(std::size_t index) {
  launchers_[index]->restore();
  launchers_[index]->launch();
  gpu_.await_all(launchers_[index]->candidate().name);
}

Counters KernelBench::count(std::size_t index, const std::string& library) {
  auto& launcher = *launchers_[index];
  const auto restore = [&] {
    launcher.restore();
    if (cold_l2_) {
      gpu_.evict_l2();
    }
  };
  return CounterReader(library).measure(restore, [&] {
    launcher.launch();
    gpu_.await_all(launcher.candidate().name);
  });
}

void KernelBench::reload(const std::vector<std::size_t>& order) {
  using Clock = std::chrono::steady_clock;
  const auto worked = Clock::now() - loaded_at_;
  has_met_power_limit_ = has_met_power_limit_ || nvml().is_at_power_limit(gpu_.device().uuid);
  auto wait = gpu_.move_local_memory();
  if (has_met_power_limit_) {
    wait = std::max(wait, std::min(longest_rest, worked / work_per_rest));
  }
  std::this_thread::sleep_for(wait);
  // Only a large `stack_limit` makes so long a wait.
  if (wait > longest_rest) {
    gpu_.spin(waking_cycles);
    gpu_.await_all("");
  }
  for (const auto index : order) {
    launchers_[index]->reload();
  }
  loaded_at_ = Clock::now();
}

std::vector<double> KernelBench::time_ns(const std::vector<std::size_t>& sequence) {
  std::vector<double> times_ns;
  for (std::size_t start = 0; start < sequence.size(); start += batch_size_) {
    const auto first = sequence.begin() + static_cast<std::ptrdiff_t>(start);
    const auto count = static_cast<std::ptrdiff_t>(std::min(batch_size_, sequence.size() - start));
    // The launch after the gate finds an idle GPU. In a later batch that would be one that counts,
    // so another goes before it: the one that the order put there, unless each must run alone.
    std::vector<std::size_t> batch(first - (start > 0 ? 1 : 0), first + count);
    if (batch_size_ == 1) {
      batch.front() = *first;
    }
    std::vector<TimedLaunch> launches;
    launches.reserve(batch.size());
    for (const auto index : batch) {
      launches.push_back({launchers_[index]->candidate().name,
                          [this, index] { launchers_[index]->launch(); },
                          [this, index] { launchers_[index]->restore(); }});
    }
    const auto batch_ns = timer_.time_ns(launches);
    times_ns.insert(times_ns.end(), batch_ns.end() - count, batch_ns.end());
  }
  return times_ns;
}

} // namespace callcost
