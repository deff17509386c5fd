#pragma once

#include "cuda/event_timer.hpp"
#include "cuda/launcher.hpp"
#include "verify/workload_buffers.hpp"

namespace callcost {

// Times a sequence of candidates, in batches that fit the driver's queue.
class KernelBench : public CandidateBench {
public:
  KernelBench(Gpu& gpu, const Buffers& buffers, const std::vector<Candidate>& candidates,
              bool cold_l2, bool is_careful);

  void reload(const std::vector<std::size_t>& order) override;
  void launch(std::size_t index) override;
  std::vector<double> time_ns(const std::vector<std::size_t>& sequence) override;

private:
  Gpu& gpu_;
  std::vector<Launcher> launchers_;
  std::size_t batch_size_;
  EventTimer timer_;
  std::chrono::steady_clock::time_point loaded_at_ = std::chrono::steady_clock::now();
  bool has_met_power_limit_ = false;
};

} // namespace callcost
