#pragma once

#include "model/project.hpp"
#include "system/files.hpp"

#include <map>

namespace callcost {

struct TargetChoice {
  std::string name; // empty where the build has one target
  Path binary;      // for a compile database, which does not name it
  Words link_with;  // libraries and flags for the link, which a compile database lacks
};

// `build` is a folder of CMake's or Meson's, a compile_commands.json, or a folder that holds one.
// Nothing in it is written. Where the target has relocatable code, it comes with a device link.
Target find_target(const Path& build, const TargetChoice& choice);

// A compile database has no link. So this looks for programs under `folder`, or takes `binary`,
// and learns from their symbols which objects went into each.
std::vector<Target> reconstruct_targets(const std::vector<BuildStep>& compiles, const Path& folder,
                                        const Path& binary);

// The values of one tag of a binary's dynamic section, such as "NEEDED".
Words dynamic_entries(const Path& binary, std::string_view tag);

// The environment for an nvcc step. find_target has put these variables' flags among its own.
std::map<std::string, std::string> without_inherited_flags();

// The CMake target whose folder holds the step's output, or `otherwise`.
std::string owner_of(const BuildStep& step, const std::string& otherwise);

} // namespace callcost
