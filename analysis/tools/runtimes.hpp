#pragma once

#include "model/detected_runtimes.hpp"
#include "system/files.hpp"

namespace callcost {

// Where runtimes that the system's packages lack are installed: $CALLCOST_RUNTIMES, or the cache.
Path runtimes_folder();

// The runtime processes' commands point into `build_folder`.
DetectedRuntimes detect_runtimes(const Path& build_folder);

// The named runtimes, and those that the named rows of `host` need. With no names, all of them.
std::vector<RuntimeNeed> find_runtimes(const std::vector<std::string>& names);

// Installs those of them that are missing. What fails is reported, and stays missing.
void install_runtimes(const std::vector<std::string>& names);

// Why a row with these needs is unavailable, and the command that installs them.
std::string how_to_install(const DetectedRuntimes& detected,
                           const std::vector<std::string>& missing);

} // namespace callcost
