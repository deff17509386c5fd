#pragma once

// The page of each kind of result.

#include "model/audit.hpp"
#include "model/calibration.hpp"
#include "model/host_result.hpp"
#include "model/phases.hpp"
#include "model/run_result.hpp"
#include "report/comparison.hpp"
#include "report/inspection.hpp"
#include "report/page/page.hpp"

namespace callcost {

Page run_page(const RunResult& result);
Page calibration_page(const Calibration& calibration);
Page inspection_page(const Inspection& inspection);
Page comparison_page(const Comparison& comparison);
Page audit_page(const Audit& audit);
Page host_page(const HostResult& result);
Page phases_page(const PhasesResult& result);

} // namespace callcost
