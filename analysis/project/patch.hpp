#pragma once

#include "project/edits.hpp"

namespace callcost {

// Whether the edits make the whole change, with nothing left to do by hand in the project.
bool is_patch(const Edits& edits);

// The folder in which the patch applies: `root`, or one above it if a file lies outside.
Path patch_root(const Edits& edits, const Path& root);

// What each file would hold after the edits, by its canonical path.
std::map<Path, std::string> patched_texts(const Edits& edits);

// The edits of files as a unified diff, for `patch -p1` in `root`. No file is changed.
std::string unified_diff(const Edits& edits, const Path& root);

} // namespace callcost
