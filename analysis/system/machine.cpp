#include "system/machine.hpp"

#include "system/environment.hpp"
#include "system/process.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <chrono>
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

std::string today() {
  using namespace std::chrono;
  const year_month_day date(floor<days>(system_clock::now()));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

} // namespace callcost
