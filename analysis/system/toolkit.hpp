#pragma once

#include "system/files.hpp"

#include <string>
#include <vector>

namespace callcost {

struct Toolkit {
  Path nvcc;
  Path root; // holds bin/, with nvlink, and nvvm/
  Path cuobjdump;
  Path nvdisasm;
  std::string version; // as in "13.0.88"
};

// The toolkit of that nvcc, or the one that set-up chose. A toolkit that lacks cuobjdump or
// nvdisasm borrows those of set-up.
Toolkit find_toolkit(const Path& nvcc = {});

// "sm_75", "sm_80" and so on.
std::vector<std::string> supported_architectures(const Toolkit& toolkit);

// The programs and folders that set-up chose.
struct Installation {
  std::string version;
  Path source_root; // holds the templates, experiments and sources that are built on demand
  Path cache;       // takes the build folders
  Path programs;    // the folder of this executable and its helpers
  Path python;
  Path meson;
  Path ninja;
  Path cuobjdump;
  Path nvdisasm;
};

Installation installation();

} // namespace callcost
