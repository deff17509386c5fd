#pragma once

#include "model/saved_result.hpp"

namespace callcost {

// An invocation leaves out --json and --html, so that repeating the command overwrites nothing.
Invocation invocation_of(const std::vector<std::string>& arguments);

} // namespace callcost
