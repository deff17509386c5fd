#pragma once

#include "phases/result.hpp"
#include "tools/gpus.hpp"

namespace callcost {

struct PhasesSettings {
  std::vector<std::string> only; // the patterns of --only
  std::uint64_t elements = 1 << 21;
  std::size_t runs = 11; // the fewest on which the paired test can decide by itself
  // Once this time is spent, the fewest runs that give an interval will do.
  std::optional<double> seconds = 50;
  double timeout_seconds = 30;
  Path build_folder; // empty for the cache
};

// Builds the chosen APIs' programs, and runs each in fresh processes. After Ctrl-C it returns the
// runs so far, or throws if there are none.
PhasesResult measure_phases(const PhasesSettings& settings, const OptionalGpu& gpu);

} // namespace callcost
