#include "system/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <sstream>

namespace callcost {

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Path find_on_path(const Path& name) {
  std::istringstream folders(environment_variable("PATH"));
  std::error_code absent;
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (auto file = folder / name;
        is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0) {
      return file;
    }
  }
  return {};
}

} // namespace callcost
