#pragma once

#include "cli/command.hpp"

namespace callcost {

CommandEntry phases_command();

} // namespace callcost
