#pragma once

#include "host/result.hpp"
#include "model/detected_runtimes.hpp"

namespace callcost {

struct SweepSettings {
  std::uint64_t largest_size = 10'000'000;
  std::size_t processes = 12;
  double seconds_per_size = 0.04;
  double timeout_seconds = 30;
};

// Measures a runtime process that has been built, or gives the row the reason why not. Returns
// warnings.
std::vector<std::string> sweep_boundary(HostBoundary& row, const RuntimeProcess& runtime,
                                        const SweepSettings& settings);

} // namespace callcost
