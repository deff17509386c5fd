#pragma once

#include "cli/command.hpp"

namespace callcost {

// The command that the words name, with its options filled in. Null if the words asked for help or
// the version, which has then been printed.
std::unique_ptr<Command> parse_command_line(std::vector<std::string> words);

} // namespace callcost
