#pragma once

#include "model/project.hpp"
#include "system/files.hpp"

#include <map>

namespace callcost {

struct TargetChoice {
  std::string name; // empty where the build has one target
  Path binary;      // for a compile database, which does not name it
  Words link_with;  // what a compile database does not say of the link
};

// `build` is a folder of CMake's or Meson's, a compile_commands.json, or a folder that holds one.
// Nothing in it is written. Where the target has relocatable code, it comes with a device link.
Target find_target(const Path& build, const TargetChoice& choice);

// For running a step of nvcc's. find_target has put these variables' flags among the step's own.
std::map<std::string, std::string> without_inherited_flags();

// The CMake target whose folder holds the step's output, or `otherwise`.
std::string owner_of(const BuildStep& step, const std::string& otherwise);

} // namespace callcost
