#include "project/overlay.hpp"

#include "model/error.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

namespace callcost {

// The build generates this function, which holds the compiled overlay_library.cpp.
std::string_view overlay_library_bytes();

namespace {

// The library lies in memory: LD_PRELOAD cannot hold a space, and /tmp may forbid programs.
std::string overlay_library() {
  static const Descriptor file = [] {
    Descriptor made(memfd_create("callcost-overlay", MFD_CLOEXEC));
    const auto bytes = overlay_library_bytes();
    if (write(made.number(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      throw tool_failed("cannot load the library that keeps compilers out of the project: " +
                            system_cause(),
                        "Free some memory, or raise the limit: ulimit -n.");
    }
    return made;
  }();
  return std::filesystem::canonical("/proc/self") / "fd" / std::to_string(file.number());
}

} // namespace

OverlaidRun run_overlaid(Process process, const Path& own_folder) {
  const TemporaryFolder scratch;
  const Path list = scratch.path() / "reads";
  write_file(list, "");
  process.environment.insert(
      {{"LD_PRELOAD", overlay_library() + " " + environment_variable("LD_PRELOAD")},
       {"CALLCOST_OVERLAY_OWN", own_folder / ""},
       {"CALLCOST_OVERLAY_TEMPORARY", TemporaryFolder::prefix()},
       {"CALLCOST_OVERLAY_WRITTEN", own_folder / "written"},
       {"CALLCOST_OVERLAY_READS", list}});
  OverlaidRun run{run_process(process)};
  const auto entries = exists(list) ? read_file(list) : "";
  for (std::string_view rest = entries; !rest.empty();) {
    const auto entry = scan::take_until(rest, '\0');
    (entry.starts_with('+') ? run.read : run.missed).emplace(entry.substr(1));
  }
  return run;
}

} // namespace callcost
