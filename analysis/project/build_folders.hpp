#pragma once

// Reads the commands out of a folder that CMake, Meson or another generator for Ninja has made.
// Nothing in the folder is written.

#include "project/build_step.hpp"

namespace callcost {

bool is_cmake_folder(const Path& folder);
bool is_build_folder(const Path& folder);

// The value is empty if CMakeCache.txt has no such key.
std::string cmake_cache_value(const Path& folder, const std::string& key);

// `configuration` chooses among those of Ninja Multi-Config. Without it, the one that was built is
// taken.
Steps steps_of_folder(const Path& folder, const std::string& configuration);

// The configurations of Ninja Multi-Config. Any other folder has none.
Words configurations_of(const Path& folder);

// A folder with that file that is `start` or above it. Empty if there is none.
Path folder_above(const Path& start, const char* file);

} // namespace callcost
