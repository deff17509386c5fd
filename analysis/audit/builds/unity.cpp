#include "audit/builds/kinds.hpp"
#include "project/targets.hpp"
#include "read/scan.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// The flags that may change what a source does or how fast, other than macros and include folders.
std::set<std::string> shaping_flags(const BuildStep& unit) {
  std::set<std::string> words;
  for (const auto& flag : unit.flags) {
    const std::string_view host = flag.name == "Xcompiler" ? flag.value : flag.words.at(0);
    const bool is_harmless =
        scan::is_among(flag.name, {"D", "I", "isystem", "L", "l", "Xlinker", "Xnvlink", "x", "rdc",
                                   "w", "lineinfo", "t", "shared", "cudart", "Xcudafe"}) ||
        flag.name.starts_with("diag-") || host.starts_with("-W") ||
        (host.starts_with("-g") && !flag.is_architecture()) || host.starts_with("-fvisibility") ||
        scan::is_among(host, {"-fPIC", "-fPIE", "-fpic", "-fpie"});
    if (!is_harmless) {
      words.insert(flag.words.at(0));
    }
  }
  return words;
}

// Puts in `added` the macros and include folders that `model` lacks. Describes any conflict.
std::string merge_flags(const Units& units, const BuildStep& model, std::vector<Flag>& added) {
  const auto normalised = [](const BuildStep& unit, const Flag& flag) {
    return flag.is_include_folder()
               ? nvcc_flag(flag.name, (unit.folder / flag.value).lexically_normal().string())
               : flag;
  };
  const auto macro = [](const Flag& flag) { return flag.value.substr(0, flag.value.find('=')); };
  std::vector<Flag> known;
  std::ranges::transform(model.flags, std::back_inserter(known),
                         [&](const Flag& flag) { return normalised(model, flag); });
  for (const auto* unit : units) {
    Words differing;
    std::ranges::set_symmetric_difference(shaping_flags(*unit), shaping_flags(model),
                                          std::back_inserter(differing));
    if (!differing.empty()) {
      return fmt::format("{} and {} differ in {}", model.source_name(), unit->source_name(),
                         listed(differing));
    }
    for (const auto& given : unit->flags) {
      const auto flag = normalised(*unit, given);
      if ((!flag.is_include_folder() && !flag.is_macro()) || std::ranges::count(known, flag) > 0) {
        continue;
      }
      for (const auto& other : known) {
        if (flag.is_macro() && other.is_macro() && macro(other) == macro(flag)) {
          return fmt::format("{} has -D{}, but another source has -D{}", unit->source_name(),
                             flag.value, other.value);
        }
      }
      known.push_back(flag);
      added.push_back(flag);
    }
  }
  return "";
}

Words emptied_libraries(const Target& target, const BuildStep& model) {
  Words caveats;
  for (const auto& step : target.steps) {
    const auto holds = [&](const BuildStep* unit) { return takes_output_of(step, *unit); };
    if (step.kind == StepKind::archive && !holds(&model) &&
        std::ranges::any_of(target.relocatable_units(), holds)) {
      caveats.push_back(
          fmt::format("{} loses its CUDA code, which matters if other projects use it.",
                      step.output.filename().string()));
    }
  }
  return caveats;
}

bool sets_flags_of_sources(const Path& cmake_file) {
  const auto text = read_file(cmake_file);
  return scan::contains_any(text,
                            {"source_files_properties", "SOURCE_FILES_PROPERTIES", "(SOURCE"}) &&
         scan::contains_any(text, {"COMPILE_", "INCLUDE_DIRECTORIES"});
}

// `source` gets the flags of `model`, and those of `added`. Empty if another target is in the way,
// or a source is generated.
Words unity_in_cmake(const Target& target, const BuildStep& model, const Path& source,
                     const std::vector<Flag>& added) {
  const auto units = target.relocatable_units();
  auto lines = cmake_without_rdc(target, units);
  if (lines.empty() || is_shared_with_others(target, units) ||
      std::ranges::any_of(units, [&](auto* unit) { return is_generated(target, unit->source); })) {
    return {};
  }
  const auto add = [&](const Words& more) { std::ranges::copy(more, std::back_inserter(lines)); };
  const auto owner = owner_of(model, target.name);
  std::vector<Path> sources;
  std::ranges::transform(units, std::back_inserter(sources), &BuildStep::source);
  const bool overrides_rdc = lines.size() > 1;
  lines.resize(1);
  add(cmake_source_property(target, sources, cmake_owners(target, units),
                            "PROPERTY HEADER_FILE_ONLY ON"));
  add({fmt::format("target_sources({} PRIVATE {})", owner, cmake_path(target, source))});
  if (std::ranges::any_of(build_files_of(target), sets_flags_of_sources)) {
    add({"foreach(name COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES)",
         fmt::format("  get_property(value SOURCE {} TARGET_DIRECTORY {} PROPERTY ${{name}})",
                     cmake_path(target, model.source), owner),
         fmt::format("  set_property(SOURCE {} TARGET_DIRECTORY {} PROPERTY ${{name}} ${{value}})",
                     cmake_path(target, source), owner),
         "endforeach()"});
  }
  std::string options = overrides_rdc ? " -rdc=false" : "";
  for (const auto& flag : added) {
    const auto relative = from_root(target, flag.value);
    options += flag.is_include_folder() && !relative.starts_with("..")
                   ? fmt::format(" \"-{}=${{CMAKE_CURRENT_SOURCE_DIR}}/{}\"", flag.name,
                                 cmake_text(relative))
                   : fmt::format(" \"{}\"", cmake_text(flag.words[0]));
  }
  if (!options.empty()) {
    add(cmake_source_property(target, {source}, {owner},
                              "APPEND PROPERTY COMPILE_OPTIONS" + options));
  }
  return lines;
}

Edits unity_by_hand(const Target& target, const BuildStep& model, const Path& source,
                    const std::vector<Flag>& added) {
  const auto units = target.relocatable_units();
  const auto name = from_root(target, source);
  Edits edits{by_hand(
      std::ranges::none_of(units, &BuildStep::has_own_command)
          ? fmt::format("In {}, name {} in place of {}, and take out -rdc=true.",
                        compile_commands_of(target, units), name, sources_of(target, units))
          : fmt::format(
                "Compile {} with the flags of {}, but without -rdc=true, and with -c for any "
                "-dc. Link its object in place of those of {}, and drop any -dlink step.",
                name, from_root(target, model.source), sources_of(target, units)))};
  if (!added.empty()) {
    edits.push_back(by_hand(fmt::format("Give {} these flags of the other sources too:", name),
                            {quoted_command(words_of(added))}));
  }
  return edits;
}

// `model` is the unit whose flags the new one has. `added` are those that it takes from others.
Edits unity_edits(const Target& target, const BuildStep& model, const std::vector<Flag>& added) {
  auto source = target.root / "unity.cu";
  while (exists(source)) {
    source.replace_filename("device_" + source.filename().string());
  }
  const auto lines =
      target.system == BuildSystem::cmake ? unity_in_cmake(target, model, source, added) : Words();
  auto edits = lines.empty() ? unity_by_hand(target, model, source, added)
                             : Edits{appended(target.build_file, lines)};
  edits.insert(edits.begin(), created(source, {}));
  for (const auto* unit : target.relocatable_units()) {
    edits[0].lines.push_back(fmt::format("#include \"{}\"", from_root(target, unit->source)));
  }
  return edits;
}

} // namespace

void use_unity(const AsBuilt& project, ModifiedBuild& modified) {
  const auto& target = project.target;
  const auto& units = project.units;
  // The new unit takes the place of one of the target's own, where it has any.
  const auto own = std::ranges::find_if(
      units, [&](const auto* unit) { return takes_output_of(target.steps.back(), *unit); });
  const auto& model = own != units.end() ? **own : *units[0];
  std::vector<Flag> added;
  if (const auto conflict = merge_flags(units, model, added); !conflict.empty()) {
    modified.refuse(Status::failed, conflict + ", so they cannot be compiled as one file");
    return;
  }
  std::string text;
  for (const auto* unit : units) {
    text += fmt::format("#include \"{}\"\n", unit->source.string());
  }
  modified.build.caveats = emptied_libraries(target, model);
  drop_steps(modified.target, [&](const BuildStep& step) {
    return step.is_relocatable() && step.output != model.output;
  });
  make_whole_program(modified.target, {model.output});
  auto& unity = *std::ranges::find(modified.target.steps, model.output, &BuildStep::output);
  unity.source = project.build_runner.write_source("unity.cu", text);
  unity.flags.insert(unity.flags.end(), added.begin(), added.end());
  modified.build.edits = unity_edits(target, model, added);
  modified.merged_units = {{unity, units}};
}

} // namespace callcost
