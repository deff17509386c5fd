#pragma once

// Groups a build's steps into targets.

#include "project/build_step.hpp"

namespace callcost {

// A target for each link and archive, and for a device link that nothing came after. Each
// link in `steps` gets the other steps' outputs as inputs, however it names them.
std::vector<Target> targets_of(Steps& steps);

// A compile database has no link. So this looks for programs under `folder`, or takes `binary`,
// and learns from their symbols which objects went into each.
std::vector<Target> reconstruct_targets(const Steps& compiles, const Path& folder,
                                        const Path& binary);

bool is_shared_library(const Path& binary);

// The values of one tag of a binary's dynamic section, such as "NEEDED".
Words dynamic_entries(const Path& binary, std::string_view tag);

// The CMake target whose folder holds the step's output, or `otherwise`.
std::string owner_of(const BuildStep& step, const std::string& otherwise);

} // namespace callcost
