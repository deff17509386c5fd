#pragma once

#include "cuda/gpu.hpp"
#include "cuda/launcher.hpp"
#include "schedule/scheduler.hpp"

namespace callcost {

// Times each launch between two events, in batches that are queued whole behind the gate.
class KernelBench : public Bench {
public:
  KernelBench(Gpu& gpu, std::vector<Launcher> launchers, bool cold_l2, bool is_careful);

  void reload(const std::vector<std::size_t>& order) override;
  std::vector<double> time_ns(const std::vector<std::size_t>& sequence) override;

private:
  std::vector<double> time_batch(const std::vector<std::size_t>& batch);

  Gpu& gpu_;
  std::vector<Launcher> launchers_;
  bool cold_l2_;
  std::size_t batch_size_;
  // By place in the batch, not by kernel: some events read a steady tick higher than others, and
  // a kernel that kept its own pair would keep that bias.
  std::vector<TimerEvent> events_;
};

} // namespace callcost
