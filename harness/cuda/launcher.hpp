#pragma once

#include "cuda/buffers.hpp"
#include "cuda/kernel_bench.hpp"
#include "verify/launch_plan.hpp"

namespace callcost {

// A candidate, ready to launch on a group's buffers.
class Launcher : public Launchable {
public:
  // Throws if it does not load, or does not take the group's arguments.
  Launcher(Gpu& gpu, const Candidate& candidate, const Buffers& buffers);

  [[nodiscard]] const Candidate& candidate() const override { return candidate_; }
  // Loads the code again, sets its symbols and runs its set-up kernels. Earlier loads stay, or the
  // new one would get the address that the last had.
  void reload() override;
  void restore() override;
  [[nodiscard]] std::size_t restore_count() const override { return restores_.size(); }
  void launch() override;

private:
  void check_registers() const;
  void queue(CUfunction function, KernelLaunch& launch, unsigned shared_bytes);
  // Returns the address and size of each symbol that a kernel could change.
  std::vector<DeviceCopy> set_symbols();
  void run_setups();

  Gpu& gpu_;
  const Buffers& buffers_;
  Candidate candidate_;
  std::string cubin_;
  LaunchPlan plan_;
  unsigned dynamic_shared_bytes_;
  std::vector<Module> loads_;
  CUfunction function_ = nullptr;
  std::vector<DeviceCopy> restores_;
  // What the set-up kernels left. It may point into this load's code, so each candidate has its
  // own.
  std::vector<DeviceMemory> snapshots_;
};

} // namespace callcost
