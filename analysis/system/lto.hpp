#pragma once

// What a device link with LTO needs beyond -dlto.

#include "system/toolkit.hpp"

#include <optional>

namespace callcost {

// LTO generates the code at the link, where the flags of the compile step no longer hold. So each
// one that shapes code is said again, in the spelling that the optimiser and ptxas know.
struct LinkFlags {
  std::vector<std::string> optimiser;
  std::vector<std::string> assembler;
  std::vector<std::string> linker;
};

LinkFlags link_flags(const std::vector<std::string>& flags);

// Whether nvlink takes LinkFlags::optimiser, as -Xnvvm. Before CUDA 12.2 it has no such option, and
// needs none: it follows the flags that the units were compiled with.
inline bool takes_optimiser_flags(const Toolkit& toolkit) {
  return toolkit.release() >= CudaRelease{12, 2};
}

// nvlink wants nvvm/lib64/libnvvm.so, which wheels and Debian lack. Links it under `root`.
void link_nvvm(const Toolkit& toolkit, const Path& root);

// Where nvcc cannot link with LTO as the toolkit stands, the command that mends it.
std::optional<std::string> lto_repair(const Toolkit& toolkit);

// nvcc looks for libnvvm where the profile beside it says, and no flag moves that. So a toolkit
// that lacks the link is called through a tree of links that has it. Makes the tree in `root`, and
// gives its nvcc.
Path lto_driver(const Toolkit& toolkit, const Path& root);

} // namespace callcost
