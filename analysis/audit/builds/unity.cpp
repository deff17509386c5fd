#include "audit/builds/kinds.hpp"
#include "audit/builds/rewriter.hpp"
#include "project/discovery.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// Puts in `added` the macros and include folders that `replaced` lacks. Describes any conflict.
std::string merge_flags(const Units& units, const BuildStep& replaced, std::vector<Flag>& added) {
  const auto normalised = [](const BuildStep& unit, const Flag& flag) {
    const bool is_path = flag.kind == Flag::Kind::include_folder;
    return flag_of(
        fmt::format("-{}={}", flag.name,
                    is_path ? (unit.folder / flag.value).lexically_normal().string() : flag.value));
  };
  const auto macro = [](const Flag& flag) { return flag.value.substr(0, flag.value.find('=')); };
  std::vector<Flag> known;
  std::ranges::transform(replaced.flags, std::back_inserter(known),
                         [&](const Flag& flag) { return normalised(replaced, flag); });
  for (const auto* unit : units) {
    if (lto_link_flags(*unit) != lto_link_flags(replaced)) {
      return fmt::format("{} and {} have different flags for arithmetic or registers",
                         replaced.source_name(), unit->source_name());
    }
    for (const auto& given : unit->flags) {
      const auto flag = normalised(*unit, given);
      if ((flag.kind != Flag::Kind::include_folder && flag.kind != Flag::Kind::macro) ||
          std::ranges::count(known, flag) > 0) {
        continue;
      }
      for (const auto& other : known) {
        if (flag.kind == Flag::Kind::macro && other.kind == Flag::Kind::macro &&
            macro(other) == macro(flag)) {
          return fmt::format("{} has -D{}, but another source has -D{}", unit->source_name(),
                             flag.value, other.value);
        }
      }
      known.push_back(flag);
      added.push_back(flag.kind == Flag::Kind::macro ? given : flag);
    }
  }
  return "";
}

// A macro that one source leaves defined can change a later source, with no warning.
Words leaked_macros(const Units& units) {
  Words leaks;
  for (const auto& [macro, from, into] : macro_leaks(units)) {
    leaks.push_back(fmt::format("The macro {} leaks from {} into {}, and may change what it does.",
                                macro, from->source_name(), into->source_name()));
  }
  return leaks;
}

Edits unity_in_cmake(const Target& target, const std::string& owner, const Path& source,
                     const std::vector<Flag>& added) {
  Words lines{fmt::format("target_sources({} PRIVATE {})", owner, cmake_path(target, source)),
              "set_property(SOURCE"};
  for (const auto* unit : target.relocatable_units()) {
    lines.push_back("  " + cmake_path(target, unit->source));
  }
  const auto owners = cmake_targets(target);
  lines.push_back(fmt::format("  TARGET_DIRECTORY {} PROPERTY HEADER_FILE_ONLY ON)", owners));
  lines.push_back(cmake_rdc_off(owners));
  for (const auto& flag : added) {
    lines.push_back(flag.kind == Flag::Kind::macro
                        ? fmt::format("target_compile_definitions({} PRIVATE \"{}\")", owner,
                                      cmake_text(flag.value))
                        : fmt::format("target_include_directories({} PRIVATE {})", owner,
                                      cmake_path(target, flag.value)));
  }
  return {in_build_file(target, lines), remove_rdc()};
}

Edits unity_in_meson(const Target& target, const Path& source, std::vector<Flag> needed) {
  // Meson gives each target an include folder NAME.p by itself.
  std::erase_if(needed,
                [](const Flag& flag) { return flag.name == "I" && flag.value.ends_with(".p"); });
  Edits edits{by_hand(fmt::format("Take {} out of your targets, and drop any library that "
                                  "is left empty. To the sources of {}, add:",
                                  names_of(target, target.relocatable_units(), &BuildStep::source),
                                  target.name),
                      {fmt::format("meson.project_source_root() / {},",
                                   meson_list({from_root(target, source)}))}),
              remove_rdc()};
  if (!needed.empty()) {
    edits.push_back(by_hand(fmt::format("To the cuda_args of {}, add:", target.name),
                            {meson_list(words_of(needed)) + ","}));
  }
  return edits;
}

// `unity` is the step as it was built here. `added` are the flags that it took from other units.
Edits unity_edits(const Target& target, BuildStep unity, const std::vector<Flag>& added) {
  const auto units = target.relocatable_units();
  const auto owner = owner_of(unity, target.name);
  unity.source = target.root / "unity.cu";
  while (exists(unity.source)) {
    unity.source.replace_filename("device_" + unity.source.filename().string());
  }
  unity.output = Path(unity.source).replace_extension(".o");
  auto edits =
      target.system == BuildSystem::cmake ? unity_in_cmake(target, owner, unity.source, added)
      : target.system == BuildSystem::meson
          ? unity_in_meson(target, unity.source, added)
          : Edits{in_build_file(target, {make_rule(target, unity, units)}),
                  by_hand(fmt::format("Link {} in place of {}.", from_root(target, unity.output),
                                      names_of(target, units, &BuildStep::output)))};
  edits.insert(edits.begin(), created(unity.source, {}));
  for (const auto* unit : units) {
    edits[0].lines.push_back(fmt::format("#include \"{}\"", from_root(target, unit->source)));
  }
  return edits;
}

} // namespace

void use_unity(const AsBuilt& project, ModifiedBuild& modified) {
  const auto& target = project.target;
  const auto& units = project.units;
  // The new unit takes the place of one of the target's own, where it has any.
  const auto own = std::ranges::find_if(units, [&](const auto* unit) {
    return std::ranges::count(target.steps.back().flags, input_flag(unit->output)) > 0;
  });
  const auto& replaced = own != units.end() ? **own : *units[0];
  std::vector<Flag> added;
  if (const auto conflict = merge_flags(units, replaced, added); !conflict.empty()) {
    modified.refuse(Status::failed, conflict + ", so they cannot be compiled as one file");
    return;
  }
  std::string text;
  for (const auto* unit : units) {
    text += fmt::format("#include \"{}\"\n", unit->source.string());
  }
  modified.build.caveats = leaked_macros(units);
  for (const auto& flag : added) {
    if (flag.kind == Flag::Kind::macro) {
      modified.build.caveats.push_back(
          fmt::format("-D{} now applies to every source.", flag.value));
    }
  }
  drop_steps(modified.target, [&](const BuildStep& step) {
    return step.is_relocatable() && step.output != replaced.output;
  });
  make_whole_program(modified.target, {replaced.output});
  auto& unity = *std::ranges::find(modified.target.steps, replaced.output, &BuildStep::output);
  unity.source = project.build_runner.write_source("unity.cu", text);
  unity.flags.insert(unity.flags.end(), added.begin(), added.end());
  modified.build.edits = unity_edits(target, unity, added);
}

} // namespace callcost
