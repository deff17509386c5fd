#pragma once

#include "phases/result.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

namespace callcost {

Document phases_document(const PhasesResult& result, bool is_recorded);

Page phases_page(const PhasesResult& result);

} // namespace callcost
