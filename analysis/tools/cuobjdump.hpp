#pragma once

// What cuobjdump takes out of a fat binary. Its errors do not name the binary.

#include "system/files.hpp"

#include <vector>

namespace callcost {

// The cubins come in the order in which the binary holds them.
std::vector<Path> extract_cubins(const Path& binary, const Path& folder);

// The symbols of the kernels in the fatbin's PTX.
std::vector<std::string> ptx_kernels_in(std::string_view fatbin);

} // namespace callcost
