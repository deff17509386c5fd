#include "audit/builds/kinds.hpp"
#include "project/discovery.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// A device symbol that the unit shares with another, in words. Empty if there is none.
std::string dependency_of(std::size_t index, const Units& units,
                          const std::vector<DeviceSymbols>& symbols) {
  const auto shared = [](const std::set<std::string>& some, const std::set<std::string>& others) {
    const auto found =
        std::ranges::find_if(some, [&](const auto& name) { return others.contains(name); });
    return found == some.end() ? "" : stable_name(*found);
  };
  const auto& own = symbols[index];
  for (std::size_t other = 0; other < units.size(); ++other) {
    for (const auto& [symbol, verb] :
         {std::pair(shared(own.needed, symbols[other].defined), "needs {} from"),
          std::pair(shared(symbols[other].needed, own.defined), "defines {} for"),
          std::pair(shared(own.variables, symbols[other].variables), "shares {} with")}) {
      if (other != index && !symbol.empty()) {
        return fmt::format("{} {} {}", units[index]->source_name(),
                           fmt::format(fmt::runtime(verb), symbol), units[other]->source_name());
      }
    }
  }
  return "";
}

// CMake does not take -rdc off one source, so the units get a library of their own.
Words library_in_cmake(const Target& target, const Units& whole_program) {
  std::map<std::string, Units> by_owner;
  for (const auto* unit : whole_program) {
    by_owner[owner_of(*unit, target.name)].push_back(unit);
  }
  Words lines;
  for (const auto& [owner, units] : by_owner) {
    const auto library = owner + "_whole_program";
    lines.push_back(fmt::format(
        "add_library({} OBJECT {})", library,
        joined(units, " ", [&](const auto* unit) { return cmake_path(target, unit->source); })));
    lines.push_back(cmake_rdc_off(library));
    for (const char* property : {"INCLUDE_DIRECTORIES", "COMPILE_DEFINITIONS", "COMPILE_OPTIONS"}) {
      lines.push_back(
          fmt::format("set_property(TARGET {0} PROPERTY {1} $<TARGET_PROPERTY:{2},{1}>)", library,
                      property, owner));
    }
    lines.push_back(fmt::format("target_sources({} PRIVATE $<TARGET_OBJECTS:{}>)", owner, library));
  }
  return lines;
}

// `units` are the steps that lose -rdc, as they are to be.
Edits no_rdc_edits(const Target& target, const Units& units) {
  Words rules;
  Words sources;
  for (const auto* unit : units) {
    rules.push_back(make_rule(target, *unit));
    sources.push_back(from_root(target, unit->source));
  }
  if (target.system == BuildSystem::make) {
    return {in_build_file(target, rules)};
  }
  const bool is_cmake = target.system == BuildSystem::cmake;
  if (units.size() == target.relocatable_units().size()) {
    return is_cmake
               ? Edits{in_build_file(target, {cmake_rdc_off(cmake_targets(target))}), remove_rdc()}
               : Edits{remove_rdc()};
  }
  const auto take_out =
      by_hand(fmt::format("Take {} out of the list of sources.", listed(sources)));
  if (is_cmake) {
    return {take_out, in_build_file(target, library_in_cmake(target, units))};
  }
  // Meson does not take -rdc off one source either.
  return {take_out,
          by_hand(fmt::format("To the link_with of {}, add this, with the same "
                              "include_directories and dependencies:",
                              target.name),
                  {fmt::format("static_library('whole_program', {}, cuda_args: '-rdc=false'),",
                               meson_list(sources))})};
}

} // namespace

void drop_rdc(const AsBuilt& project, ModifiedBuild& modified) {
  const auto& units = project.units;
  if (units[0]->uses_lto()) {
    modified.refuse(Status::skipped, "the target is already built with LTO");
    return;
  }
  std::set<Path> objects;
  std::string dependency = "no -rdc source has a kernel";
  bool helps_a_kernel = false;
  for (std::size_t index = 0; index < units.size(); ++index) {
    const auto found = dependency_of(index, units, project.symbols);
    if (found.empty() && project.symbols[index].is_known) {
      objects.insert(units[index]->output);
      helps_a_kernel |= project.symbols[index].has_kernels;
    } else if (project.symbols[index].has_kernels) {
      dependency = found;
    }
  }
  if (!helps_a_kernel) {
    modified.refuse(Status::skipped, dependency);
    return;
  }
  make_whole_program(modified.target, objects);
  Units whole_program;
  for (const auto& step : modified.target.steps) {
    if (objects.contains(step.output)) {
      whole_program.push_back(&step);
    }
  }
  modified.build.edits = no_rdc_edits(project.target, whole_program);
}

} // namespace callcost
