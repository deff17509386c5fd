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

PlatformDevice parse_platform_device(const std::string& text, std::size_t listing,
                                     std::size_t index) {
  std::istringstream fields(text);
  PlatformDevice device{listing, index};
  for (auto* field : {&device.platform, &device.kind, &device.name, &device.driver, &device.uuid}) {
    std::getline(fields, *field, '\t');
  }
  if (device.uuid.find_first_not_of('0') == std::string::npos) {
    device.uuid.clear();
  }
  return device;
}

} // namespace

std::string bare_uuid(const std::string& cuda_uuid) {
  auto digits = cuda_uuid.substr(cuda_uuid.find('-') + 1);
  std::erase(digits, '-');
  return digits;
}

std::vector<PlatformDevice>
one_for_each_platform(const std::vector<std::vector<std::string>>& listings,
                      const std::string& favoured_uuid) {
  const auto rank = [&](const PlatformDevice& device) {
    return std::pair(!device.uuid.empty() && device.uuid == favoured_uuid, device.kind == "gpu");
  };
  std::vector<PlatformDevice> chosen;
  for (std::size_t listing = 0; listing < listings.size(); ++listing) {
    for (std::size_t index = 0; index < listings[listing].size(); ++index) {
      const auto device = parse_platform_device(listings[listing][index], listing, index);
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
