#pragma once

#include "experiment/result.hpp"
#include "report/document.hpp"

namespace callcost {

// A row for each of `variants`, which are of one group. Their baselines are looked up in `result`.
Table variant_table(const RunResult& result, const std::vector<const Variant*>& variants);

// A heading, a table of ratios with a row for each workload and a column for each boundary, and its
// key. Empty if nothing was timed, or if the table would have only one row.
Document summary_table(const RunResult& result);

} // namespace callcost
