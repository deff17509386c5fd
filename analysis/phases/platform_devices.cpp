#include "phases/platform_devices.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <sstream>

namespace callcost {
namespace {

std::string short_platform_name(const std::string& platform) {
  static const std::map<std::string, std::string> known_as{{"Portable Computing Language", "pocl"},
                                                           {"llvmpipe", "lavapipe"}};
  if (known_as.contains(platform)) {
    return known_as.at(platform);
  }
  std::string word;
  for (const char letter : platform) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) {
      break;
    }
    word += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return word.empty() ? "unnamed" : word;
}

std::vector<PlatformDevice> devices_listed(const std::vector<std::string>& listings,
                                           std::size_t listing) {
  std::vector<PlatformDevice> devices;
  std::istringstream lines(listings[listing]);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string marker;
    PlatformDevice device{.listing = listing, .index = devices.size()};
    for (auto* field :
         {&marker, &device.platform, &device.kind, &device.name, &device.driver, &device.uuid}) {
      std::getline(fields, *field, '\t');
    }
    if (device.uuid.find_first_not_of('0') == std::string::npos) {
      device.uuid.clear();
    }
    if (marker == "callcost-device") {
      devices.push_back(device);
    }
  }
  return devices;
}

} // namespace

std::string bare_uuid(const std::string& cuda_uuid) {
  auto digits = cuda_uuid.substr(cuda_uuid.find('-') + 1);
  std::erase(digits, '-');
  return digits;
}

std::vector<PlatformDevice> one_for_each_platform(const std::vector<std::string>& listings,
                                                  const std::string& favoured_uuid) {
  const auto rank = [&](const PlatformDevice& device) {
    return std::pair(!device.uuid.empty() && device.uuid == favoured_uuid, device.kind == "gpu");
  };
  std::vector<PlatformDevice> chosen;
  for (std::size_t listing = 0; listing < listings.size(); ++listing) {
    for (const auto& device : devices_listed(listings, listing)) {
      const auto sibling = std::ranges::find(chosen, device.platform, &PlatformDevice::platform);
      if (sibling == chosen.end()) {
        chosen.push_back(device);
      } else if (rank(device) > rank(*sibling)) {
        *sibling = device;
      }
    }
  }
  std::map<std::string, int> uses;
  for (auto& device : chosen) {
    const auto word = short_platform_name(device.platform);
    const int use = ++uses[word];
    device.platform = use == 1 ? word : word + "-" + std::to_string(use);
  }
  return chosen;
}

} // namespace callcost
