#pragma once

#include "system/installation.hpp"

#include <string>
#include <vector>

namespace callcost {

struct Toolkit {
  Path nvcc;
  Path root; // holds bin/, with nvlink, and nvvm/
  Path headers;
  Path cuobjdump;
  Path nvdisasm;
  std::string version; // as in "13.0.88"
};

// A dry run of nvcc still writes the file that --time names. This flag, given last, overrides that.
inline constexpr const char* dry_run_flag = "--time=-";

// The toolkit of that nvcc, or the one that set-up chose. A toolkit that lacks cuobjdump or
// nvdisasm borrows those of set-up.
Toolkit find_toolkit(const Path& nvcc = {});

// "sm_75", "sm_80" and so on.
std::vector<std::string> supported_architectures(const Toolkit& toolkit);

} // namespace callcost
