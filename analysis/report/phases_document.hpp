#pragma once

#include "model/phases.hpp"
#include "report/document.hpp"

namespace callcost {

Document phases_document(const PhasesResult& result, bool is_recorded);

} // namespace callcost
