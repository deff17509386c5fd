#include "phases/platforms.hpp"

#include "system/environment.hpp"

#include <cctype>
#include <fstream>
#include <set>
#include <sstream>

namespace callcost {
namespace {

// The file itself, or those in the folder. They are absolute, since the programs run elsewhere.
std::set<Path> driver_files_at(const Path& place, const std::string& extension) {
  std::error_code unreadable;
  if (is_regular_file(place, unreadable) && place.extension() == extension) {
    return {absolute(place)};
  }
  std::set<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(place, unreadable)) {
    if (entry.path().extension() == extension) {
      files.insert(absolute(entry.path()));
    }
  }
  return files;
}

std::vector<std::string> vulkan_places() {
  auto places = split_at_colons(
      environment_variable("VK_DRIVER_FILES", environment_variable("VK_ICD_FILENAMES")));
  if (!places.empty()) {
    return places;
  }
  places = split_at_colons(environment_variable("VK_ADD_DRIVER_FILES"));
  const auto home = environment_variable("HOME");
  for (const auto& roots :
       {environment_variable("XDG_CONFIG_HOME", home + "/.config"),
        environment_variable("XDG_CONFIG_DIRS", "/etc/xdg"), std::string("/etc"),
        environment_variable("XDG_DATA_HOME", home + "/.local/share"),
        environment_variable("XDG_DATA_DIRS", "/usr/local/share:/usr/share")}) {
    for (const auto& root : split_at_colons(roots)) {
      places.push_back(root + "/vulkan/icd.d");
    }
  }
  return places;
}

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
  std::string kind;
  for (auto* field : {&device.platform, &kind, &device.name, &device.driver, &device.uuid}) {
    std::getline(fields, *field, '\t');
  }
  device.kind = parse_device_kind(kind);
  if (device.uuid.find_first_not_of('0') == std::string::npos) {
    device.uuid.clear();
  }
  return device;
}

} // namespace

std::vector<LoneDriver> opencl_drivers(const Path& folder) {
  auto libraries = split_at_colons(environment_variable("OCL_ICD_FILENAMES"));
  const auto vendors = environment_variable(
      "OCL_ICD_VENDORS", environment_variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors"));
  for (const auto& file : driver_files_at(vendors, ".icd")) {
    std::ifstream text(file);
    if (std::string library; std::getline(text, library)) {
      libraries.push_back(library);
    }
  }
  // A folder of one vendor is the only form that both ocl-icd and Khronos's loader take.
  std::vector<LoneDriver> drivers;
  for (const auto& library : libraries) {
    const Path own = folder / "opencl-vendors" / std::to_string(drivers.size());
    create_directories(own);
    write_file(own / "driver.icd", library + "\n");
    drivers.push_back({library, {{"OCL_ICD_VENDORS", own / ""}, {"OCL_ICD_FILENAMES", ""}}});
  }
  return drivers;
}

std::vector<LoneDriver> vulkan_drivers(const Path& /*folder*/) {
  std::vector<LoneDriver> drivers;
  for (const auto& place : vulkan_places()) {
    for (const auto& file : driver_files_at(place, ".json")) {
      drivers.push_back({file, {{"VK_DRIVER_FILES", file}, {"VK_ICD_FILENAMES", file}}});
    }
  }
  return drivers;
}

std::string bare_uuid(const std::string& cuda_uuid) {
  auto digits = cuda_uuid.substr(cuda_uuid.find('-') + 1);
  std::erase(digits, '-');
  return digits;
}

std::vector<PlatformDevice>
one_for_each_platform(const std::vector<std::vector<std::string>>& listings,
                      const std::string& favoured_uuid) {
  const auto rank = [&](const PlatformDevice& device) {
    return std::pair(!device.uuid.empty() && device.uuid == favoured_uuid,
                     device.kind == DeviceKind::gpu);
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
