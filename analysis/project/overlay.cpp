#include "project/overlay.hpp"

#include "project/memory_file.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"

namespace callcost {

// The build generates this function, which holds the compiled overlay_library.cpp.
std::string_view overlay_library_bytes();

OverlaidRun run_overlaid(Process process, const Path& own_folder,
                         const std::map<Path, std::string>& patched_files) {
  static const MemoryFile library(overlay_library_bytes());
  const TemporaryFolder scratch;
  const Path list = scratch.path() / "reads";
  write_file(list, "");
  for (const auto& [file, text] : patched_files) {
    const auto copy = own_folder / "written" / file.relative_path();
    create_directories(copy.parent_path());
    write_file(copy, text);
  }
  process.environment.insert(
      {{"LD_PRELOAD", library.path() + " " + environment_variable("LD_PRELOAD")},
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
