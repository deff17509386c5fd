#pragma once

#include "model/saved_result.hpp"
#include "report/document.hpp"

namespace callcost {

// For a terminal, labelled as recorded.
Document text_of_result(const SavedResult& saved);

} // namespace callcost
