#include "experiment/cluster/identity.hpp"

#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace callcost {
namespace {

// Both lists hold exceptions, so a new option of `run` is forwarded to the tasks, and is part of a
// run's identity, without being named here.
constexpr auto not_forwarded =
    std::to_array<std::string_view>({"EXPERIMENT", "--build-dir", "--html", "--json", "--need-gpu",
                                     "--sbatch", "--shard", "--slurm"});
// A toolkit counts by its version, and not by its path.
constexpr auto not_in_identity =
    std::to_array<std::string_view>({"--device", "--jobs", "--nvcc", "--timeout"});

bool is_one_of(const std::string& name, const auto& names) {
  return std::ranges::find(names, name) != names.end();
}

} // namespace

std::vector<std::string> forwarded(const GivenOptions& given) {
  std::vector<std::string> arguments;
  for (const auto& [name, values] : given) {
    if (is_one_of(name, not_forwarded)) {
      continue;
    }
    if (values.empty()) {
      arguments.push_back(name);
    }
    for (const auto& value : values) {
      arguments.insert(arguments.end(), {name, value});
    }
  }
  return arguments;
}

Identity identity_of(const MatrixSettings& settings, const GivenOptions& given) {
  Identity identity = read_digests(settings);
  identity["callcost's version"] = installation().version;
  std::vector<std::string> versions;
  std::ranges::transform(settings.toolkits, std::back_inserter(versions), &Toolkit::version);
  identity["the toolkit"] = quoted_command(versions);
  for (const auto& [name, value] : compiler_environment()) {
    // Folders differ between machines. The digests have the headers that are found in them.
    if (!value.empty() && !name.ends_with("_PATH") && name != "CPATH") {
      const bool is_compiler = name == "NVCC_CCBIN" || name == "CUDAHOSTCXX";
      identity[name] = is_compiler ? Path(value).filename().string() : value;
    }
  }
  for (auto [name, values] : given) {
    if (name == "--only") {
      std::ranges::sort(values);
    }
    if (!is_one_of(name, not_forwarded) && !is_one_of(name, not_in_identity)) {
      identity[name] = values.empty() ? "given" : quoted_command(values);
    }
  }
  return identity;
}

} // namespace callcost
