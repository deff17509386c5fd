#pragma once

#include "model/inventory.hpp"

namespace callcost {

// The orders of --sort. Each puts the worst first, and "name" and "input" what they say.
std::vector<std::string> sort_orders();
void sort_entries(std::vector<Entry>& entries, const std::string& order);

} // namespace callcost
