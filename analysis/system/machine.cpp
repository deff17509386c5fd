#include "system/machine.hpp"

#include "system/environment.hpp"
#include "system/process.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <fstream>

namespace callcost {

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (const auto colon = line.find(": "); line.starts_with("model name") && colon < line.size()) {
      return line.substr(colon + 2);
    }
  }
  // Arm's kernels name no model.
  return processor_architecture();
}

std::string processor_architecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

std::string host_compiler() { return environment_variable("CUDAHOSTCXX", "g++"); }

std::string host_compiler_release() {
  const auto version = output_of({{host_compiler(), "-dumpfullversion", "-dumpversion"}});
  return Path(host_compiler()).filename().string() + " " + version.substr(0, version.find('\n'));
}

} // namespace callcost
