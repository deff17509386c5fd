#pragma once

#include "model/inventory.hpp"

#include <string_view>

namespace callcost {

// The kernels of what `inspect` or `run` saved with --json.
Inventory read_saved_result(std::string_view text, const std::string& origin);

} // namespace callcost
