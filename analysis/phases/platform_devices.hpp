#pragma once

#include <string>
#include <vector>

namespace callcost {

// A device as an OpenCL or Vulkan program lists it.
struct PlatformDevice {
  std::size_t listing = 0;
  std::size_t index = 0; // in its listing
  std::string platform;  // one short word, and unique
  std::string kind;
  std::string name;
  std::string driver;
  std::string uuid; // bare hexadecimal; empty where the API has none
};

// As PlatformDevice has it, from CUDA's "GPU-0123abcd-...".
std::string bare_uuid(const std::string& cuda_uuid);

// One device of each platform: the one with that UUID, or else its first GPU, or else its first.
std::vector<PlatformDevice>
one_for_each_platform(const std::vector<std::vector<std::string>>& listings,
                      const std::string& favoured_uuid);

} // namespace callcost
