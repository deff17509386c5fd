#pragma once

// OpenCL's and Vulkan's loaders start every driver that is installed. Left to that, a row would pay
// for the other drivers' start and fall with their crashes, so each row's loader is shown one.

#include "system/files.hpp"

#include <map>
#include <string>
#include <vector>

namespace callcost {

struct LoneDriver {
  std::string file;
  std::map<std::string, std::string> environment; // hides the others
};

// Those in the places that the loader's documentation names. Where there are none, one entry that
// hides nothing, since a loader can be built to look elsewhere. May write into `folder`.
std::vector<LoneDriver> lone_drivers(const std::string& api, const Path& folder);

} // namespace callcost
