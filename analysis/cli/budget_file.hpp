#pragma once

#include "model/budget.hpp"

namespace callcost {

Budget read_budget_file(const std::string& path);

} // namespace callcost
