#include "audit/builds/kinds.hpp"
#include "project/targets.hpp"
#include "read/scan.hpp"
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
  // A call through a pointer works only within one module, and any function whose address is taken
  // may be its target.
  const auto reached = [](const DeviceSymbols& caller, const DeviceSymbols& callee) {
    return caller.indirect_callers.empty() || callee.address_taken.empty()
               ? ""
               : stable_name(*callee.address_taken.begin());
  };
  const auto& own = symbols[index];
  for (std::size_t other = 0; other < units.size(); ++other) {
    for (const auto& [symbol, verb] :
         {std::pair(shared(own.needed, symbols[other].defined), "needs {} from"),
          std::pair(shared(symbols[other].needed, own.defined), "defines {} for"),
          std::pair(shared(own.variables, symbols[other].variables), "shares {} with"),
          std::pair(reached(own, symbols[other]), "may call {} through a pointer from"),
          std::pair(reached(symbols[other], own), "may hand a pointer to {} to")}) {
      if (other != index && !symbol.empty()) {
        return fmt::format("{} {} {}", units[index]->source_name(),
                           fmt::format(fmt::runtime(verb), symbol), units[other]->source_name());
      }
    }
  }
  return "";
}

// Every -rdc of the build goes, so those in its files can be turned off where they stand.
Edits no_rdc_in_meson(const Target& target) {
  const auto& unit = *target.relocatable_units().at(0);
  const auto options = unit.folder / "meson-private/cmd_line.txt";
  if (unit.has_fixed_rdc || scan::contains(unit.appended_flags, "rdc") ||
      (exists(options) && scan::contains(read_file(options), "rdc")) ||
      std::ranges::any_of(target.other_steps, &BuildStep::is_relocatable)) {
    return {};
  }
  Edits edits;
  for (const auto& file : build_files_of(target)) {
    std::int64_t number = 0;
    for (auto line : lines_of(file)) {
      ++number;
      const auto before = line;
      for (const std::string_view flag : {"'-rdc=true'", "'--relocatable-device-code=true'"}) {
        while (scan::contains(line, flag)) {
          line.replace(line.find(flag), flag.size(), "'-rdc=false'");
        }
      }
      if (line != before) {
        edits.push_back(replaced(file, number, {line}));
      }
    }
  }
  return edits;
}

// `units` are the user's steps that lose -rdc.
Edits no_rdc_edits(const Target& target, const Units& units) {
  const bool is_all = units.size() == target.relocatable_units().size();
  if (const auto lines =
          target.system == BuildSystem::cmake ? cmake_without_rdc(target, units) : Words();
      !lines.empty()) {
    return {appended(target.build_file, lines)};
  }
  if (auto edits =
          target.system == BuildSystem::meson && is_all ? no_rdc_in_meson(target) : Edits();
      !edits.empty()) {
    return edits;
  }
  if (!is_all && std::ranges::none_of(units, &BuildStep::has_own_command)) {
    return {by_hand(fmt::format("Compile {} apart, with the same flags but with -c and without "
                                "-rdc=true. In {}, name the objects in place of those sources.",
                                sources_of(target, units), compile_commands_of(target, units)))};
  }
  return {by_hand(fmt::format("In {}, take out -rdc=true, and turn any -dc into -c.",
                              compile_commands_of(target, units)))};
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
  auto whole_program = units;
  std::erase_if(whole_program, [&](const auto* unit) { return !objects.contains(unit->output); });
  modified.build.edits = no_rdc_edits(project.target, whole_program);
}

} // namespace callcost
