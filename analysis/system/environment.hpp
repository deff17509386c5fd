#pragma once

#include "system/files.hpp"

#include <vector>

namespace callcost {

// An empty variable counts as not set.
std::string environment_variable(const char* name, const std::string& otherwise = "");

// The entries of a list such as PATH, without the empty ones.
std::vector<std::string> split_at_colons(const std::string& list);

// The program's path is empty where no folder of PATH has it.
Path find_on_path(const Path& name);

} // namespace callcost
