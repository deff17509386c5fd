#include "audit/builds/kinds.hpp"

#include "project/build_step.hpp"
#include "project/edits/build_system.hpp"
#include "read/scan.hpp"
#include "system/lto.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// nvcc refuses -dlto beside a -gencode, which has its own way to ask.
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

} // namespace

Words lto_link_flags(const BuildStep& unit) {
  const auto repeated = link_flags(words_of(unit.flags));
  auto words = repeated.linker;
  for (const auto& flag : repeated.optimiser) {
    words.push_back("-Xnvlink=-Xnvvm=" + flag);
  }
  for (const auto& flag : repeated.assembler) {
    if (flag != "-v" && flag != "--verbose") {
      words.push_back("-Xptxas=" + flag);
    }
  }
  return words;
}

ModifiedBuild with_lto(const Target& target, const BuildRunner& build_runner) {
  ModifiedBuild modified{{.name = "lto"}, target};
  const auto units = target.relocatable_units();
  if (units.empty()) {
    return modified.refused(Status::skipped, none_relocatable);
  }
  auto link_words = lto_link_flags(*units[0]);
  if (!std::ranges::all_of(units,
                           [&](const auto* unit) { return lto_link_flags(*unit) == link_words; })) {
    link_words.clear();
    modified.build.caveats.emplace_back(
        "The units have different flags for arithmetic or registers, "
        "and LTO applies one set to all.");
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
  if (is_new) {
    modified.build.edits = edits_for(target).lto(target, lto_compile_flags(*units[0]), link_words);
    if (const auto repair = lto_repair(build_runner.toolkit())) {
      modified.build.edits.push_back(
          {.instruction = "This toolkit lacks a link that LTO needs. Make it once:",
           .lines = {*repair}});
    }
  }
  return modified;
}

} // namespace callcost
