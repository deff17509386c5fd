#pragma once

// Reads a command of nvcc, a host compiler or ar as build steps.

#include "project/build_step.hpp"

namespace callcost {

inline constexpr const char* clang_remedy =
    "This build compiles CUDA with clang, and an audit needs nvcc. Build it with nvcc, or use "
    "`callcost inspect` on its binary.";

using ReadText = std::function<std::string(const Path&)>;

// One step for each source that the command compiles, and one for any archive or link that it
// makes. `read_text` gives the options files that the command does not bring along. A compile
// database names the source, and then the command is that source's compile alone.
Steps steps_of(const BuildCommand& command, const ReadText& read_text,
               const Path& known_source = {});

// If the command is an `mv` of an output of the steps, gives them the new name, and returns true.
bool follow_rename(const BuildCommand& command, Steps& steps);

} // namespace callcost
