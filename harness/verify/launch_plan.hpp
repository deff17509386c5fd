#pragma once

// What a candidate is launched with, as bytes. It is the same for a GPU and for the CPU.

#include "model/job.hpp"
#include "verify/host_data.hpp"

namespace callcost {

struct KernelLaunch {
  Extent grid{};
  Extent block{};
  std::vector<std::vector<std::byte>> parameters;

  // A pointer to each parameter, as cuLaunchKernel takes them.
  [[nodiscard]] std::vector<void*> pointers();
};

struct LaunchPlan {
  KernelLaunch kernel;
  std::vector<KernelLaunch> setups;
  std::vector<std::vector<std::byte>> symbols; // for each of the candidate's symbol copies
};

// `addresses` has each buffer's, by its argument's position. Throws if a grid is too large, or if
// a symbol is smaller than its contents.
LaunchPlan plan_launches(const Candidate& candidate, const HostData& host,
                         const std::vector<std::uint64_t>& addresses);

} // namespace callcost
