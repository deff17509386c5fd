#pragma once

#include "report/document.hpp"

namespace callcost {

// The excerpts side by side, with their source lines in one list.
CodeView code_view(const std::vector<Excerpt>& excerpts);

} // namespace callcost
