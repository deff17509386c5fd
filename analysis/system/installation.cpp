#include "system/installation.hpp"

#include "installation_paths.hpp"
#include "system/process.hpp"
#include "version.hpp"

#include <sstream>

namespace callcost {
namespace {

Installation of_checkout(const Path& programs) {
  return {.version = CALLCOST_VERSION,
          .programs = programs,
          .source_root = CALLCOST_SOURCE_ROOT,
          .cache = Path(CALLCOST_SOURCE_ROOT) / "out",
          .downloads = Path(CALLCOST_SOURCE_ROOT) / "out",
          .python = CALLCOST_PYTHON,
          .meson = CALLCOST_MESON,
          .ninja = CALLCOST_NINJA,
          .nvcc = CALLCOST_NVCC,
          .cuobjdump = CALLCOST_CUOBJDUMP,
          .nvdisasm = CALLCOST_NVDISASM};
}

// Only the Python that pip installed into knows where its packages are. setup/locate.py answers.
Installation of_wheel(const Path& programs) {
  Installation found{.version = CALLCOST_VERSION, .programs = programs};
  std::istringstream answer(output_of({{programs / "callcost-locate"}}));
  for (auto* path : {&found.source_root, &found.cache, &found.python, &found.meson, &found.ninja,
                     &found.nvcc, &found.cuobjdump, &found.nvdisasm}) {
    std::string text;
    std::getline(answer, text, '\0');
    *path = text;
  }
  found.downloads = found.cache.parent_path();
  return found;
}

} // namespace

Installation installation() {
  static const auto found = [] {
    const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return Path(CALLCOST_SOURCE_ROOT).empty() ? of_wheel(programs) : of_checkout(programs);
  }();
  return found;
}

} // namespace callcost
