#pragma once

#include "model/saved_result.hpp"
#include "report/page/page.hpp"

namespace callcost {

// For a terminal, labelled as recorded.
Document text_of_result(const SavedResult& saved);

Page page_of_result(const SavedResult& saved);

} // namespace callcost
