#include "cuda/kernel_bench.hpp"

#include "events.hpp"

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

// The driver's queue holds about a thousand entries. Past that a launch waits for the GPU, which
// is waiting at the gate.
constexpr std::size_t largest_batch = 128;

} // namespace

KernelBench::KernelBench(Gpu& gpu, std::vector<Launcher> launchers, bool cold_l2, bool is_careful)
    : gpu_(gpu), launchers_(std::move(launchers)), cold_l2_(cold_l2),
      batch_size_(is_careful ? 1 : largest_batch) {
  while (events_.size() < 2 * (batch_size_ + 1)) {
    events_.push_back(make_event());
  }
}

void KernelBench::reload(const std::vector<std::size_t>& order) {
  for (const auto index : order) {
    launchers_[index].reload();
  }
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
    const auto batch_ns = time_batch(batch);
    times_ns.insert(times_ns.end(), batch_ns.end() - count, batch_ns.end());
  }
  return times_ns;
}

std::vector<double> KernelBench::time_batch(const std::vector<std::size_t>& batch) {
  gpu_.close_gate();
  for (std::size_t place = 0; place < batch.size(); ++place) {
    if (cold_l2_) {
      gpu_.evict_l2();
    }
    check(driver().cuEventRecord(events_[2 * place].get(), gpu_.stream()), "record an event");
    launchers_[batch[place]].launch(gpu_.stream());
    check(driver().cuEventRecord(events_[2 * place + 1].get(), gpu_.stream()), "record an event");
  }
  gpu_.open_gate();
  for (std::size_t place = 0; place < batch.size(); ++place) {
    gpu_.await(events_[2 * place + 1].get(), launchers_[batch[place]].candidate().name,
               batch_size_ == 1);
  }
  std::vector<double> times_ns;
  for (std::size_t place = 0; place < batch.size(); ++place) {
    float elapsed_ms = 0;
    check(driver().cuEventElapsedTime(&elapsed_ms, events_[2 * place].get(),
                                      events_[2 * place + 1].get()),
          "read an event");
    // Ratios are taken as logarithms, and a coarse timer can read zero.
    times_ns.push_back(std::max(1.0, std::round(static_cast<double>(elapsed_ms) * 1e6)));
  }
  beat();
  return times_ns;
}

} // namespace callcost
