#pragma once

#include "model/project.hpp"
#include "system/files.hpp"

namespace callcost {

// A compile database has no link. So this looks for programs under `folder`, or takes `binary`,
// and learns from their symbols which objects went into each.
std::vector<Target> reconstruct_targets(const std::vector<BuildStep>& compiles, const Path& folder,
                                        const Path& binary);

} // namespace callcost
