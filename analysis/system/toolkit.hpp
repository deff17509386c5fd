#pragma once

#include "model/cuda_release.hpp"
#include "system/installation.hpp"

#include <string>
#include <vector>

namespace callcost {

// NVIDIA, conda-forge, PyPI and Debian each put the parts in other folders, so the paths are those
// that nvcc itself would use.
struct Toolkit {
  Path nvcc;
  Path root; // holds bin/, with the real nvcc
  Path headers;
  std::vector<Path> library_folders; // they exist, and hold no stubs
  Path nvvm;                         // nvcc tells nvlink that libnvvm.so is in its lib64/
  Path nvlink;
  Path cuobjdump;
  Path nvdisasm;
  std::string version; // as in "13.0.88"

  [[nodiscard]] CudaRelease release() const { return parse_release(version); }
};

// A dry run of nvcc still writes the file that --time names. This flag, given last, overrides that.
inline constexpr const char* dry_run_flag = "--time=-";

// The toolkit of that nvcc, or the one that set-up chose, however old it is. A toolkit that lacks
// cuobjdump or nvdisasm borrows those of set-up.
Toolkit describe_toolkit(const Path& nvcc = {});

// The same, for building with: it throws if the toolkit is too old.
Toolkit find_toolkit(const Path& nvcc = {});

// "sm_75", "sm_80" and so on.
std::vector<std::string> supported_architectures(const Toolkit& toolkit);

// One of the toolkit's libraries, with any version suffix.
Path find_library(const Toolkit& toolkit, const std::string& name);

// Each CUDA's nvdisasm drops the oldest architectures. This is `preferred` unless it has dropped
// `arch`, and then an older one on PATH. Throws if there is none.
Path nvdisasm_for(const std::string& arch, const Path& preferred);

// The preferred one, and then those on PATH.
std::vector<Path> nvdisasm_candidates(const Path& preferred);

} // namespace callcost
