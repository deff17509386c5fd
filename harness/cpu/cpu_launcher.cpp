#include "cpu/cpu_launcher.hpp"

#include "model/error.hpp"
#include "system/files.hpp"
#include "verify/sizes.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

std::array<unsigned, 3> narrowed(const Extent& extent) {
  if (std::ranges::max(extent) > INT32_MAX) {
    throw bad_input("its grid is larger than CUDA allows", "Give it fewer `cpu_elements`.");
  }
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1]),
          static_cast<unsigned>(extent[2])};
}

} // namespace

void CpuLauncher::Close::operator()(void* library) const { dlclose(library); }

CpuLauncher::CpuLauncher(const Candidate& candidate, const Extent& elements, void* const* arguments,
                         double timeout_seconds)
    : library_(candidate.library),
      launch_{narrowed(grid_of(candidate, elements)), narrowed(candidate.block), arguments},
      watchdog_(candidate.name, timeout_seconds) {
  reload();
}

void CpuLauncher::reload() {
  // The loader hands back a file that it has open, by its name or its inode, so each load is of a
  // copy. It lies beside the original because /tmp may forbid code.
  static std::size_t copies = 0;
  const Path copy = absolute(Path(fmt::format("{}.{}", library_, ++copies)));
  copy_file(library_, copy, std::filesystem::copy_options::overwrite_existing);
  std::unique_ptr<void, Close> fresh(dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL));
  remove(copy);
  if (!fresh) {
    throw tool_failed(fmt::format("it does not load: {}", dlerror()), "");
  }
  run_ = reinterpret_cast<decltype(run_)>(dlsym(fresh.get(), "callcost_launch"));
  loaded_ = std::move(fresh);
}

Stopwatch::Reading CpuLauncher::launch() {
  watchdog_.arm();
  const Stopwatch stopwatch;
  run_(&launch_);
  const auto reading = stopwatch.read();
  Watchdog::disarm();
  return reading;
}

} // namespace callcost
