#pragma once

#include "metrics/figures.hpp"
#include "model/inventory.hpp"

#include <string_view>

namespace callcost {

// Absolute limits for the kernels that match.
struct Allowance {
  std::string pattern;
  std::optional<std::string> arch;
  Launch launch;
  std::vector<std::pair<const Metric*, std::int64_t>> limits;
  std::optional<double> min_occupancy_percent;
};

using Budget = std::vector<Allowance>;

// A budget whose TOML has been turned into JSON. Refuses any key or value that it does not know,
// since a misspelt limit would be a limit that always holds.
Budget read_budget(std::string_view json_text, const std::string& origin);

Budget read_budget_file(const std::string& path);

} // namespace callcost
