#pragma once

#include "system/files.hpp"

namespace callcost {

// Empty where it is not set.
std::string environment_variable(const char* name);

// Empty where no folder of PATH has it.
Path find_on_path(const Path& name);

} // namespace callcost
