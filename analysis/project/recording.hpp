#pragma once

// What `callcost record` saves: the commands that a build really ran.

#include "model/error.hpp"
#include "model/project.hpp"
#include "system/files.hpp"

namespace callcost {

struct Recording {
  Path folder;   // where the build was started
  Path makefile; // the top one, if Make ran every nvcc command; otherwise empty
  std::vector<BuildCommand> commands; // in the order in which they started
};

// Runs the build on callcost's own standard streams, and saves its commands in `output`.
ExitCode record_build(const Words& command, const Path& output);

std::string to_text(const Recording& recording);
Recording parse_recording(std::string_view text, const std::string& origin);

} // namespace callcost
