#pragma once

#include "cli/command.hpp"

namespace callcost {

CommandEntry host_command();

} // namespace callcost
