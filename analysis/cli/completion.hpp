#pragma once

#include "cli/command.hpp"

namespace callcost {

CommandEntry completion_command();

// The answer to setup/callcost.bash: a line that says "words", "files" or "folders", and then
// the words. `line` ends at the cursor, and `replaced` is the end of it that the shell replaces.
std::string complete(const std::string& line, const std::string& replaced);

} // namespace callcost
