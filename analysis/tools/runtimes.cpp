#include "tools/runtimes.hpp"

#include "model/names.hpp"
#include "system/environment.hpp"
#include "system/installation.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {

Path runtimes_folder() {
  return absolute(
      Path(environment_variable("CALLCOST_RUNTIMES", installation().downloads / "runtimes")));
}

DetectedRuntimes detect_runtimes(const Path& build_folder) {
  const auto tools = installation();
  return parse_detected_runtimes(
      output_of({{tools.python, "-I", "-B", tools.source_root / "harness/hosts/detect_runtimes.py",
                  runtimes_folder(), build_folder}}));
}

std::string how_to_install(const DetectedRuntimes& detected,
                           const std::vector<std::string>& missing) {
  std::vector<std::string> titles;
  std::vector<std::string> packages;
  std::vector<std::string> command{"callcost", "runtimes", "--install"};
  for (const auto& need : detected.needs) {
    if (std::ranges::count(missing, need.name) > 0) {
      titles.push_back(need.title);
      command.push_back(need.name);
      packages.push_back(need.apt.empty() ? "conda-forge's " + listed(need.conda)
                                          : "apt's " + listed(need.apt));
    }
  }
  return fmt::format("cannot find {}. Install {} with: {}", listed(titles), listed(packages),
                     quoted_command(command));
}

} // namespace callcost
