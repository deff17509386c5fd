#pragma once

// What cuobjdump takes out of a fat binary. Its errors do not name the binary.

#include "system/installation.hpp"

#include <vector>

namespace callcost {

// The programs that read a binary. Those of the toolkit that built it are sure to know its formats.
struct BinaryReaders {
  Path cuobjdump = installation().cuobjdump;
  Path nvdisasm = installation().nvdisasm;
};

// The cubins come in the order in which the binary holds them.
std::vector<Path> extract_cubins(const Path& binary, const Path& folder,
                                 const BinaryReaders& readers);

// The symbols of the kernels in the fatbin's PTX.
std::vector<std::string> ptx_kernels_in(std::string_view fatbin, const BinaryReaders& readers);

} // namespace callcost
