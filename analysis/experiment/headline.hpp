#pragma once

#include "experiment/result.hpp"

#include <set>

namespace callcost {

// What one boundary costs on one target, over every case in which it was timed against another.
struct BoundaryCost {
  std::string boundary;
  std::vector<const Variant*> cases; // each has a ratio; the lowest first
  double median = 1;
  std::set<std::string> baselines; // their boundaries
};

// The cheapest first.
std::vector<BoundaryCost> boundary_costs(const RunResult& result, const std::string& target);

// A run in a few sentences: what went wrong, what the call costs, why, and what gets it back.
std::vector<std::string> headline_of(const RunResult& result);

} // namespace callcost
