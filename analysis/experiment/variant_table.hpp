#pragma once

#include "experiment/result.hpp"
#include "report/document.hpp"

namespace callcost {

// A row for each of `variants`, which are of one group. Their baselines are looked up in `result`.
Table variant_table(const RunResult& result, const std::vector<const Variant*>& variants);

} // namespace callcost
