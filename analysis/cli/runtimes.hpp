#pragma once

#include "cli/command.hpp"

namespace callcost {

CommandEntry runtimes_command();

} // namespace callcost
