#include "verify/launch_plan.hpp"

#include "verify/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {

std::vector<void*> KernelLaunch::pointers() {
  std::vector<void*> all;
  all.reserve(parameters.size());
  for (auto& parameter : parameters) {
    all.push_back(parameter.data());
  }
  return all;
}

LaunchPlan plan_launches(const Candidate& candidate, const HostData& host,
                         const std::vector<std::uint64_t>& addresses) {
  const auto& group = host.group();
  const auto bytes_of = [&](const Layout& layout) {
    std::vector<std::byte> bytes(layout.size);
    for (const auto& [position, offset] : layout.members) {
      const auto& argument = group.arguments.at(position);
      std::ranges::copy(argument.role == Role::value
                            ? host.bytes(position)
                            : std::as_bytes(std::span(&addresses[position], 1)),
                        &bytes[offset]);
      if (const auto own = candidate.values.find(position); own != candidate.values.end()) {
        write_number(&bytes[offset], argument.element.fields.at(0), own->second);
      }
    }
    return bytes;
  };
  const auto launch_of = [&](const Candidate& shape, const std::vector<Layout>& parameters) {
    KernelLaunch launch{grid_of(shape, group.elements), shape.block};
    if (const auto blocks = std::ranges::max(launch.grid); blocks > INT32_MAX) {
      throw bad_input(fmt::format("a grid of {} blocks is more than CUDA allows", blocks),
                      "Use larger blocks or fewer elements, or set `grid`.");
    }
    std::ranges::transform(parameters, std::back_inserter(launch.parameters), bytes_of);
    return launch;
  };

  LaunchPlan plan{launch_of(candidate, group.parameters)};
  for (const auto& setup : group.setups) {
    plan.setups.push_back(
        launch_of(setup.block ? Candidate{.block = *setup.block, .grid = setup.grid} : candidate,
                  setup.parameters));
  }
  for (const auto& copy : candidate.symbol_copies) {
    const auto& [name, layout] = group.symbols.at(copy.symbol);
    if (layout.size > copy.size) {
      throw bad_input(fmt::format("{} has {} bytes in this build, and `symbols` gives it {}", name,
                                  copy.size, layout.size),
                      "Correct its `type` or its `length`.");
    }
    plan.symbols.push_back(bytes_of(layout));
  }
  return plan;
}

} // namespace callcost
