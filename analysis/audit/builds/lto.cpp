#include "system/lto.hpp"
#include "audit/builds/kinds.hpp"
#include "project/discovery.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// nvcc refuses -dlto beside -gencode, which asks for LTO with code=lto_NN.
Words lto_compile_flags(const BuildStep& unit) {
  std::set<std::string> flags;
  for (const auto& flag : unit.flags) {
    if (auto rest = std::string_view(flag.value);
        flag.name == "gencode" && scan::contains(rest, "sm_")) {
      rest.remove_prefix(rest.find("sm_") + 3);
      const auto number = scan::take_while(rest, scan::is_word);
      flags.insert(fmt::format("-gencode={},code=lto_{}",
                               flag.value.substr(0, flag.value.find(',')), number));
    }
  }
  return flags.empty() ? Words{"-dlto"} : Words(flags.begin(), flags.end());
}

Words lto_in_cmake(const Target& target, const Words& compile, const Words& link) {
  // INTERPROCEDURAL_OPTIMIZATION would turn on the host's LTO too, which was not measured.
  Words lines;
  std::set<std::string> owners;
  for (const auto* unit : target.relocatable_units()) {
    if (const auto owner = owner_of(*unit, target.name); owners.insert(owner).second) {
      for (const auto& word : compile) {
        lines.push_back(fmt::format(
            "target_compile_options({} PRIVATE \"$<$<COMPILE_LANGUAGE:CUDA>:{}>\")", owner, word));
      }
    }
  }
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::device_link) {
      lines.push_back(fmt::format("target_link_options({} PRIVATE {})", owner_of(step, target.name),
                                  joined(link, " ", [](const auto& word) {
                                    return fmt::format("\"$<DEVICE_LINK:{}>\"", cmake_text(word));
                                  })));
    }
  }
  return lines;
}

Words lto_in_meson(const Words& compile, const Words& link) {
  return {fmt::format("add_project_arguments({}, language: 'cuda')", meson_list(compile)),
          fmt::format("add_project_link_arguments({}, language: 'cuda')", meson_list(link))};
}

Words lto_in_make(const Words& compile, const Words& link) {
  const auto flags = [](const Words& words) {
    // The export overrides the environment's flags, so it repeats those that were measured.
    auto all = split_words(environment_variable("NVCC_APPEND_FLAGS"));
    all.insert(all.end(), words.begin(), words.end());
    return "export NVCC_APPEND_FLAGS = " + make_text(all);
  };
  return compile[0] == "-dlto" ? Words{flags(link)} : Words{flags(link), "%.o: " + flags(compile)};
}

} // namespace

void use_lto(const AsBuilt& project, ModifiedBuild& modified) {
  const auto& units = project.units;
  auto link_words = lto_link_flags(*units[0]);
  if (!std::ranges::all_of(units,
                           [&](const auto* unit) { return lto_link_flags(*unit) == link_words; })) {
    link_words.clear();
    modified.build.caveats.emplace_back(
        "Your sources have different flags for arithmetic or registers, "
        "but LTO applies one set to all of them.");
  }
  if (!takes_optimiser_flags(project.build_runner.toolkit())) {
    std::erase_if(link_words, [](const auto& word) { return scan::contains(word, "-Xnvvm"); });
  }
  link_words.insert(link_words.begin(), "-dlto");
  bool is_new = false;
  for (auto& step : modified.target.steps) {
    if ((step.is_relocatable() || step.kind == StepKind::device_link) && !step.uses_lto()) {
      is_new = true;
      for (const auto& word : step.is_relocatable() ? lto_compile_flags(step) : link_words) {
        if (std::ranges::count(step.flags, flag_of(word)) == 0) {
          step.flags.push_back(flag_of(word));
        }
      }
    }
  }
  if (!is_new) {
    return;
  }
  const auto& target = project.target;
  const auto compile = lto_compile_flags(*units[0]);
  modified.build.edits = {in_build_file(
      target, target.system == BuildSystem::cmake   ? lto_in_cmake(target, compile, link_words)
              : target.system == BuildSystem::meson ? lto_in_meson(compile, link_words)
                                                    : lto_in_make(compile, link_words))};
  if (const auto repair = lto_repair(project.build_runner.toolkit())) {
    modified.build.edits.push_back(
        by_hand("This toolkit lacks a symbolic link that LTO needs. Make it once:", {*repair}));
  }
}

} // namespace callcost
