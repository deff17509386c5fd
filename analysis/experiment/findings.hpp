#pragma once

#include "experiment/result.hpp"

namespace callcost {

// What one boundary costs, over every case in which it was timed against another boundary.
struct BoundaryCost {
  std::string boundary;
  std::vector<const Variant*> cases; // each has a ratio; the lowest first
  double median = 1;
  std::set<std::string> baselines; // the boundaries that the cases were timed against
};

// `rows` is one part from by_target. The cheapest boundary comes first.
std::vector<BoundaryCost> boundary_costs(const RunResult& rows);

// A run in sentences. Each comes from the rows, and none from a workload's name.
struct Findings {
  std::vector<std::string> answer; // what went wrong, what the call costs, why, and what helps
  std::vector<std::string> details;
};

Findings findings_of(const RunResult& result);

// As in "1.45x", with digits enough to tell the ratio from 1.
std::string format_times(double ratio);

// A variant's name without its workload's.
std::string label_of(const Variant& variant);

} // namespace callcost
