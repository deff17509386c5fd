#pragma once

#include "cuda/event_timer.hpp"
#include "verify/workload_buffers.hpp"

namespace callcost {

// A candidate's kernel, with the data that it runs on.
class Launchable {
public:
  virtual ~Launchable() = default;

  [[nodiscard]] virtual const Candidate& candidate() const = 0;
  virtual void reload() = 0;
  // Queues the copies that undo what the last launch of any candidate wrote.
  virtual void restore() = 0;
  [[nodiscard]] virtual std::size_t restore_count() const = 0;
  virtual void launch() = 0;
};

// Roughly what a timed launch costs beyond the time that it measures, and what a restoring adds.
inline constexpr double launch_overhead_ns = 12e3;
constexpr double copy_overhead_ns(std::uint64_t bytes) {
  constexpr double ns_per_copy = 3e3;
  constexpr double copied_bytes_per_ns = 500;
  return ns_per_copy + static_cast<double>(bytes) / copied_bytes_per_ns;
}

// Times a sequence of candidates, in batches that fit the driver's queue.
class KernelBench : public CandidateBench {
public:
  KernelBench(Gpu& gpu, std::vector<std::shared_ptr<Launchable>> launchers, bool cold_l2,
              bool is_careful);

  void reload(const std::vector<std::size_t>& order) override;
  void launch(std::size_t index) override;
  Counters count(std::size_t index, const std::string& library) override;
  std::vector<double> time_ns(const std::vector<std::size_t>& sequence) override;

private:
  Gpu& gpu_;
  std::vector<std::shared_ptr<Launchable>> launchers_;
  std::size_t batch_size_;
  bool cold_l2_;
  EventTimer timer_;
  std::chrono::steady_clock::time_point loaded_at_ = std::chrono::steady_clock::now();
  bool has_met_power_limit_ = false;
};

} // namespace callcost
