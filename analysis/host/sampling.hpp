#pragma once

#include "host/result.hpp"
#include "tools/gpus.hpp"

#include <functional>

namespace callcost {

struct HostSettings {
  std::vector<std::string> only; // globs for the boundaries' names
  std::uint64_t largest_size = 10'000'000;
  std::size_t processes = 12;
  double seconds_per_size = 0.04;
  double timeout_seconds = 30;
  Path build_folder; // empty for the cache
};

// Builds and measures the chosen boundaries, and calls `after_row` with the result so far. After
// Ctrl-C it returns the finished rows, or throws if there are none.
HostResult measure_host(const HostSettings& settings, const OptionalGpu& gpu,
                        const std::function<void(const HostResult&)>& after_row);

} // namespace callcost
