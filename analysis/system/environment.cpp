#include "system/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <sstream>

namespace callcost {

std::string environment_variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::vector<std::string> split_at_colons(const std::string& list) {
  std::vector<std::string> entries;
  std::istringstream stream(list);
  for (std::string entry; std::getline(stream, entry, ':');) {
    if (!entry.empty()) {
      entries.push_back(entry);
    }
  }
  return entries;
}

Path find_on_path(const Path& name) {
  std::error_code absent;
  for (const auto& folder : split_at_colons(environment_variable("PATH"))) {
    if (auto file = folder / name;
        is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0) {
      return file;
    }
  }
  return {};
}

} // namespace callcost
