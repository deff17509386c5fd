#pragma once

#include "cli/command.hpp"

namespace callcost {

CommandEntry merge_command();

} // namespace callcost
