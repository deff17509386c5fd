#include "project/links.hpp"

#include "project/build_step.hpp"
#include "read/scan.hpp"

#include <fmt/core.h>

namespace callcost {

BuildStep link_like(const BuildStep& unit) {
  BuildStep link{.kind = StepKind::link, .folder = unit.folder, .program = unit.program};
  std::ranges::copy_if(unit.flags, std::back_inserter(link.flags), [](const Flag& flag) {
    return BuildStep::names_architecture(flag) || flag.name == "ccbin" ||
           flag.name == "Xcompiler" || flag.name == "G" || flag.name == "L" || flag.name == "l" ||
           flag.name.starts_with("forward-unknown") || flag.name == "allow-unsupported-compiler";
  });
  if (unit.uses_lto()) {
    remove_lto(link.flags);
    link.flags.push_back(flag_of("-dlto"));
  }
  return link;
}

void add_device_link(Target& target) {
  const auto units = target.relocatable_units();
  if (units.empty() || target.first_step(StepKind::device_link) != nullptr) {
    return;
  }
  auto& last = target.steps.back();
  const bool nvcc_links = last.kind == StepKind::link && last.runs_nvcc();
  auto link = nvcc_links ? last : link_like(*units[0]);
  if (!nvcc_links) {
    std::ranges::copy_if(last.flags, std::back_inserter(link.flags),
                         [](const Flag& flag) { return flag.name == Flag::input; });
  }
  link.kind = StepKind::device_link;
  link.output = last.output.parent_path() / "callcost_device_link.o";
  link.flags.push_back(flag_of("-Xcompiler=-fPIC"));
  last.flags.insert(std::ranges::find(last.flags, Flag::input, &Flag::name),
                    input_flag(link.output));
  if (nvcc_links) {
    last.flags.push_back(flag_of("-nodlink"));
  }
  target.steps.insert(target.steps.end() - 1, link);
}

void remove_lto(std::vector<Flag>& flags) {
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "dlto"; });
  for (auto& flag : flags) {
    auto value = flag.value;
    while (BuildStep::names_architecture(flag) && scan::contains(value, "lto_")) {
      flag = flag_of(fmt::format("-{}={}", flag.name, value.replace(value.find("lto_"), 3, "sm")));
    }
  }
}

} // namespace callcost
