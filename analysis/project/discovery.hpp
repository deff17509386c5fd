#pragma once

#include "model/project.hpp"
#include "system/files.hpp"

namespace callcost {

struct TargetChoice {
  std::string name;          // empty where the build has one target
  std::string configuration; // of Ninja Multi-Config; empty for the one that was built
  Path binary;               // for a compile database, which does not name it
  Words link_with;           // libraries and flags for the link, which a compile database lacks
};

// `named` is a recording, a build folder, a compile_commands.json, or a folder that holds one.
// Nothing in it is written. Where the target has relocatable code, it comes with a device link.
Target find_target(const Path& named, const TargetChoice& choice);

} // namespace callcost
