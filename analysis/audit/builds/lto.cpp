#include "system/lto.hpp"
#include "audit/builds/kinds.hpp"
#include "project/targets.hpp"
#include "read/scan.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// nvcc refuses -dlto beside -gencode, which asks for LTO with code=lto_NN.
Words lto_compile_flags(const BuildStep& unit) {
  if (!unit.has("gencode")) {
    return {"-dlto"};
  }
  std::set<std::string> flags;
  for (const auto& flag : unit.flags) {
    const auto [arch, code] = flag.name == "gencode" ? image_of(flag) : Image{"", flag.value};
    if (std::string_view number = code; flag.is_architecture() && scan::take(number, "sm_")) {
      flags.insert(gencode_flag({arch.empty() ? fmt::format("compute_{}", number) : arch,
                                 fmt::format("lto_{}", number)})
                       .words[0]);
    }
  }
  return {flags.begin(), flags.end()};
}

// The flags that turn LTO on.
struct LtoFlags {
  Words link;
  // Flags that do so for a compile and a link alike, as one command that does both needs them.
  Words anywhere;
};

// `repeated` are the units' flags that the link has to repeat.
LtoFlags lto_flags(const BuildStep& unit, const BuildStep& link, const Words& repeated,
                   const Toolkit& toolkit) {
  // ptxas refuses some options that it is given twice.
  auto added = repeated;
  std::erase_if(added,
                [&](auto& word) { return std::ranges::count(link.flags, flag_of(word)) > 0; });
  LtoFlags flags{{"-dlto"}, lto_compile_flags(unit)};
  std::ranges::copy(added, std::back_inserter(flags.link));
  if (!unit.has("gencode")) {
    std::ranges::copy(added, std::back_inserter(flags.anywhere));
    return flags;
  }
  // nvcc takes code=lto_NN only with -rdc, even for a source that has no device code.
  flags.anywhere.insert(flags.anywhere.end(), {"-rdc=true", "-Xnvlink=-dlto",
                                               "-Xnvlink=-nvvmpath=" + toolkit.nvvm.string()});
  std::ranges::copy_if(added, std::back_inserter(flags.anywhere),
                       [](const std::string& word) { return !word.starts_with("-Xptxas"); });
  // nvcc hands ptxas's options to nvlink only if it has seen -dlto itself.
  for (const auto& option : link_flags(words_of(link.flags)).assembler) {
    added.push_back("-Xptxas=" + option);
  }
  for (const auto& word : added) {
    if (word.starts_with("-Xptxas")) {
      flags.anywhere.push_back("-Xnvlink=" + word);
    }
  }
  return flags;
}

// Whether the flags for `unit` suit all these commands, and change only those that were measured.
bool suits_all(const BuildStep& unit, const Steps& steps) {
  return std::ranges::all_of(steps, [&](const BuildStep& step) {
    if (!step.runs_nvcc() || step.kind == StepKind::archive || step.kind == StepKind::link) {
      return true;
    }
    if (step.kind == StepKind::host_compile) {
      return unit.has("gencode") || !step.has("gencode");
    }
    return (step.is_relocatable() || step.kind == StepKind::device_link) &&
           lto_compile_flags(step) == lto_compile_flags(unit) && !step.has("G") &&
           (!step.is_relocatable() || lto_link_flags(step) == lto_link_flags(unit)) &&
           step.appended_flags == unit.appended_flags;
  });
}

// Before 3.18, CMake kept a target's link options from its device link, and a project that allows
// such a version still does.
bool asks_for_old_cmake(const Path& file) {
  return std::ranges::any_of(lines_of(file), [](std::string_view line) {
    if (!scan::contains(line, "VERSION") || (!scan::contains(line, "cmake_minimum_required") &&
                                             !scan::contains(line, "CMAKE_MINIMUM_REQUIRED") &&
                                             !scan::contains(line, "cmake_policy"))) {
      return false;
    }
    line.remove_prefix(scan::contains(line, "...") ? line.find("...") : line.find("VERSION"));
    scan::take_while(line, std::not_fn(scan::is_digit));
    const auto major = scan::take_number(line).value_or(0);
    scan::take(line, ".");
    return std::pair(major, scan::take_number(line).value_or(0)) < std::pair(3L, 18L);
  });
}

// INTERPROCEDURAL_OPTIMIZATION would turn on the host's LTO too, which was not measured.
Edits lto_in_cmake(const Target& target, const Words& link) {
  Words lines;
  for (const auto& owner : cmake_owners(target, target.relocatable_units())) {
    std::vector<Path> relocatable;
    const BuildStep* unit = nullptr;
    bool has_others = false;
    for (const auto& step : target.steps) {
      if (step.kind == StepKind::cuda_compile && owner_of(step, target.name) == owner) {
        has_others |= !step.is_relocatable();
        if (step.is_relocatable()) {
          unit = &step;
          relocatable.push_back(step.source);
        }
      }
    }
    const auto flags = lto_compile_flags(*unit);
    const auto for_sources = cmake_source_property(target, relocatable, {owner},
                                                   "APPEND PROPERTY COMPILE_OPTIONS " +
                                                       joined(flags, " ", std::identity()));
    std::ranges::copy(has_others ? for_sources : Words{cmake_compile_options(owner, flags)},
                      std::back_inserter(lines));
  }
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::device_link) {
      // A static library leaves its device link to the programs that use it.
      lines.push_back(fmt::format("target_link_options({} {} {})", owner_of(step, target.name),
                                  step.has_own_command ? "PRIVATE" : "INTERFACE",
                                  cmake_options(link, "DEVICE_LINK")));
    }
  }
  Edits edits{appended(target.build_file, lines)};
  if (std::ranges::any_of(build_files_of(target), asks_for_old_cmake)) {
    edits.push_back(
        replaced(target.build_file, 1,
                 {"set(CMAKE_POLICY_DEFAULT_CMP0105 NEW) # lets options reach the device link",
                  lines_of(target.build_file).at(0)}));
  }
  return edits;
}

// A wrapper passes on only the flags that it knows, so these reach nvcc through the environment.
Edits lto_behind_wrapper(const Target& target, const std::string& value) {
  Units steps;
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::cuda_compile) {
      steps.push_back(&step);
    }
  }
  auto owners = cmake_owners(target, steps);
  owners.insert(target.name);
  return {appended(
      target.build_file,
      {fmt::format("foreach(lto_target {})", joined(owners, " ", std::identity())),
       "  foreach(rule RULE_LAUNCH_COMPILE RULE_LAUNCH_LINK)",
       "    get_property(launcher TARGET ${lto_target} PROPERTY ${rule})",
       fmt::format(
           "    set_property(TARGET ${{lto_target}} PROPERTY ${{rule}} \"{} ${{launcher}}\")",
           cmake_text(quoted_command({"env", "NVCC_APPEND_FLAGS=" + value}))),
       "  endforeach()", "  # A new launcher alone does not make Make compile again.",
       "  target_compile_definitions(${lto_target} PRIVATE BUILT_WITH_DEVICE_LTO)",
       "endforeach()"})};
}

Edits lto_by_hand(const Target& target, const LtoFlags& flags) {
  std::map<Words, Units> by_flags;
  bool link_compiles = false;
  for (const auto* unit : target.relocatable_units()) {
    link_compiles |= !unit->has_own_command;
    if (unit->has_own_command && !unit->uses_lto()) {
      by_flags[lto_compile_flags(*unit)].push_back(unit);
    }
  }
  Edits edits;
  for (const auto& [compile, units] : by_flags) {
    edits.push_back(by_hand(fmt::format("To {}, add:", compile_commands_of(target, units)),
                            {quoted_command(compile)}));
  }
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::device_link) {
      edits.push_back(by_hand(fmt::format("To {}, add:", link_command_of(target, step)),
                              {quoted_command(link_compiles ? flags.anywhere : flags.link)}));
    }
  }
  return edits;
}

Edits lto_edits(const Target& target, const LtoFlags& flags) {
  const auto units = target.relocatable_units();
  const auto& unit = *units[0];
  const bool suits_target = suits_all(unit, target.steps);
  const bool suits_build = suits_target && suits_all(unit, target.other_steps);
  const auto value = appended_flags(unit, flags.anywhere);
  if (target.system == BuildSystem::cmake) {
    return lto_in_cmake(target, flags.link);
  }
  if (target.system == BuildSystem::cmake_wrapper && suits_target) {
    return lto_behind_wrapper(target, value);
  }
  if (target.system == BuildSystem::make && suits_build && !target.may_hide_flags) {
    return {exported_in_make(target, value)};
  }
  // Meson's project arguments do not reach a subproject, and only nvcc's link takes LTO's flags.
  if (target.system == BuildSystem::meson && suits_build && target.steps.back().runs_nvcc() &&
      std::ranges::none_of(units, [](const BuildStep* each) {
        return scan::contains(each->source.string(), "/subprojects/");
      })) {
    if (const auto edit = after_meson_project(
            target, {fmt::format("add_project_arguments({}, language: 'cuda')",
                                 meson_list(lto_compile_flags(unit))),
                     fmt::format("add_project_link_arguments({}, language: 'cuda')",
                                 meson_list(flags.link))})) {
      return {*edit};
    }
  }
  return lto_by_hand(target, flags);
}

} // namespace

void use_lto(const AsBuilt& project, ModifiedBuild& modified) {
  const auto& units = project.units;
  auto repeated = lto_link_flags(*units[0]);
  for (const auto* unit : units) {
    if (!has_same_arithmetic(*unit, *units[0])) {
      modified.refuse(Status::failed,
                      fmt::format("{} and {} have different flags for arithmetic, such as "
                                  "--use_fast_math, and LTO needs the same for all",
                                  units[0]->source_name(), unit->source_name()));
      return;
    }
    const auto own = lto_link_flags(*unit);
    if (own != lto_link_flags(*units[0])) {
      modified.build.caveats = {
          "Your sources have different flags for ptxas, but LTO applies one set to all of them."};
    }
    std::erase_if(repeated, [&](const auto& word) { return std::ranges::count(own, word) == 0; });
  }
  if (!takes_optimiser_flags(project.build_runner.toolkit())) {
    std::erase_if(repeated, [](const auto& word) { return scan::contains(word, "-Xnvvm"); });
  }
  const auto flags = lto_flags(*units[0], *project.target.first_step(StepKind::device_link),
                               repeated, project.build_runner.toolkit());
  bool is_new = false;
  for (auto& step : modified.target.steps) {
    if ((step.is_relocatable() && !step.uses_lto()) ||
        (step.kind == StepKind::device_link && !step.has("dlto"))) {
      is_new = true;
      std::ranges::copy(
          parse_nvcc_options(step.is_relocatable() ? lto_compile_flags(step) : flags.link),
          std::back_inserter(step.flags));
    }
  }
  if (!is_new) {
    return;
  }
  modified.build.edits = lto_edits(project.target, flags);
  if (const auto repair = lto_repair(project.build_runner.toolkit())) {
    modified.build.edits.push_back(by_hand(
        "This toolkit lacks a symbolic link that LTO needs. Make it once, as the toolkit's owner:",
        {*repair}));
    modified.build.edits.back().mends_toolkit = true;
  }
}

} // namespace callcost
