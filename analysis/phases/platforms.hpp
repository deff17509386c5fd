#pragma once

// The drivers and devices of OpenCL and Vulkan.
//
// Their loaders start every driver that is installed. Left to that, a row would pay for the other
// drivers' start and fall with their crashes, so each row's loader is shown one driver.

#include "phases/result.hpp"
#include "system/files.hpp"

namespace callcost {

struct LoneDriver {
  std::string file;
  std::map<std::string, std::string> environment; // hides the other drivers
};

// These search the places that the loaders' documentation names, and may write into `folder`.
std::vector<LoneDriver> opencl_drivers(const Path& folder);
std::vector<LoneDriver> vulkan_drivers(const Path& folder);

// A device as an OpenCL or Vulkan program lists it.
struct PlatformDevice {
  std::size_t listing = 0;
  std::size_t index = 0; // in its listing
  std::string platform;  // one short word, and unique
  DeviceKind kind = DeviceKind::other;
  std::string name;
  std::string driver;
  std::string uuid; // bare hexadecimal; empty where the API has none
};

// Turns CUDA's "GPU-0123abcd-..." into the form that PlatformDevice has.
std::string bare_uuid(const std::string& cuda_uuid);

// One device of each platform: the one with that UUID, or else its first GPU, or else its first.
// A listing holds the `device` messages that a program sent when it was shown one driver.
std::vector<PlatformDevice>
one_for_each_platform(const std::vector<std::vector<std::string>>& listings,
                      const std::string& favoured_uuid);

} // namespace callcost
