#pragma once

#include "model/saved_result.hpp"
#include "report/page/page.hpp"

namespace callcost {

// The text of a saved result, which says that it was recorded earlier.
Document text_of_result(const SavedResult& saved);

Page page_of_result(const SavedResult& saved);

} // namespace callcost
