#pragma once

// Runs a compiler or a linker on the user's files without letting it change any. No list of flags
// could do that, since any tool of the chain may take a file's name from a flag, an options file or
// the environment. So a preloaded library sends each write elsewhere, and lists each read.

#include "system/process.hpp"

#include <set>

namespace callcost {

struct OverlaidRun {
  Finished finished;
  std::set<Path> read;   // the files that it read or ran; empty if that is not known
  std::set<Path> missed; // the files that it looked for in vain
};

// The process may write in `own_folder`, which is canonical, and in its TMPDIR. Any other file that
// it writes lands under own_folder/written, where it also finds it again. It reads the texts of
// `patched_files` in place of those files.
OverlaidRun run_overlaid(Process process, const Path& own_folder,
                         const std::map<Path, std::string>& patched_files);

} // namespace callcost
