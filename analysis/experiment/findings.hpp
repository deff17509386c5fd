#pragma once

#include "experiment/result.hpp"

namespace callcost {

// What a run shows, in plain sentences. Each comes from the rows, and none from a workload's name.
std::vector<std::string> findings_of(const RunResult& result);

// As in "1.45x", with digits enough to tell it from 1.
std::string format_times(double ratio);

// A variant's name without its workload's.
std::string label_of(const Variant& variant);

} // namespace callcost
