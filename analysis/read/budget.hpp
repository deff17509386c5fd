#pragma once

#include "model/budget.hpp"

#include <string_view>

namespace callcost {

// A budget whose TOML has been turned into JSON. Refuses any key or value that it does not know,
// since a misspelt limit would be a limit that always holds.
Budget read_budget(std::string_view json_text, const std::string& origin);

} // namespace callcost
