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

std::uint64_t available_memory_bytes(const std::filesystem::path& root) {
  const auto number_in = [](const std::filesystem::path& file, const std::string& key = "") {
    std::ifstream words(file);
    for (std::string word; !key.empty() && words >> word && word != key;) {
    }
    std::uint64_t number = 0;
    return words >> number ? std::optional(number) : std::nullopt;
  };
  auto available = number_in(root / "proc/meminfo", "MemAvailable:").value_or(0) << 10U;
  // A line is "0::PATH" in the second version of control groups, and "N:memory:PATH" in the first.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_first = line.find(":memory:") != std::string::npos;
    if (!is_first && !line.starts_with("0::")) {
      continue;
    }
    // Each group above this one has a limit too.
    auto folder = root / (is_first ? "sys/fs/cgroup/memory" : "sys/fs/cgroup");
    for (const auto& part :
         "." / std::filesystem::path(line.substr(line.find(":/") + 1)).relative_path()) {
      folder /= part;
      const auto limit = number_in(folder / (is_first ? "memory.limit_in_bytes" : "memory.max"));
      const auto used = number_in(folder / (is_first ? "memory.usage_in_bytes" : "memory.current"));
      if (limit && used) {
        available = std::min(available, *limit - std::min(*limit, *used));
      }
    }
  }
  return available;
}

} // namespace callcost
