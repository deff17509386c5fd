#pragma once

#include "experiment/calibration/result.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

namespace callcost {

Document calibration_document(const Calibration& calibration, bool is_recorded);

Page calibration_page(const Calibration& calibration);

} // namespace callcost
