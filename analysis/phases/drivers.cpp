#include "phases/drivers.hpp"

#include "system/environment.hpp"

#include <fstream>
#include <set>

namespace callcost {
namespace {

// The file itself, or those in the folder. Absolute, since the programs stand in another folder.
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

std::vector<LoneDriver> vulkan_drivers() {
  std::vector<LoneDriver> drivers;
  for (const auto& place : vulkan_places()) {
    for (const auto& file : driver_files_at(place, ".json")) {
      drivers.push_back({file, {{"VK_DRIVER_FILES", file}, {"VK_ICD_FILENAMES", file}}});
    }
  }
  return drivers;
}

} // namespace

std::vector<LoneDriver> lone_drivers(const std::string& api, const Path& folder) {
  auto drivers = api == "opencl" ? opencl_drivers(folder) : vulkan_drivers();
  if (drivers.empty()) {
    drivers.push_back({"the loader's own drivers"});
  }
  return drivers;
}

} // namespace callcost
