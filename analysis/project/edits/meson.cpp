#include "project/build_step.hpp"
#include "project/edits/build_system.hpp"
#include "project/edits/wording.hpp"

namespace callcost {
namespace {

std::string meson_list(const Words& words) {
  return joined(words, ", ", [](const auto& word) { return "'" + escaped(word, "\\'") + "'"; });
}

Edit after_project(const Target& target, const Words& lines) {
  const std::string file = proximate(target.root / "meson.build");
  return {.instruction = fmt::format("In {}, after project(), add:", file),
          .file = file,
          .lines = lines};
}

class MesonEdits : public BuildSystemEdits {
public:
  [[nodiscard]] Edits lto(const Target& target, const Words& compile,
                          const Words& link) const override {
    return {after_project(
        target,
        {fmt::format("add_project_arguments({}, language: 'cuda')", meson_list(compile)),
         fmt::format("add_project_link_arguments({}, language: 'cuda')", meson_list(link))})};
  }

  [[nodiscard]] Edits unity(const Target& target, const BuildStep& /*home*/, const BuildStep& unity,
                            const std::vector<Flag>& added) const override {
    const auto units = target.relocatable_units();
    // The folders that Meson adds by itself are in the build, and a new source there has its own.
    auto needed = added;
    std::erase_if(needed,
                  [](const Flag& flag) { return flag.name == "I" && flag.value.ends_with(".p"); });
    Edits edits{by_hand(fmt::format("Take {} out of your targets, and drop any library that "
                                    "is left empty. To the sources of {}, add:",
                                    names_of(target, units, &BuildStep::source), target.name),
                        {fmt::format("meson.project_source_root() / {},",
                                     meson_list({from_root(target, unity.source)}))}),
                remove_rdc()};
    if (!needed.empty()) {
      edits.push_back(by_hand(fmt::format("To the cuda_args of {}, add:", target.name),
                              {meson_list(words_of(needed)) + ","}));
    }
    return edits;
  }

  [[nodiscard]] Edits no_rdc(const Target& target, const Units& whole_program) const override {
    if (whole_program.size() == target.relocatable_units().size()) {
      return {remove_rdc()};
    }
    // Meson does not take the flag off one source, so these get a library of their own.
    Words sources;
    for (const auto* unit : whole_program) {
      sources.push_back(from_root(target, unit->source));
    }
    return {take_out(target, whole_program),
            by_hand(fmt::format("To the link_with of {}, add this, with the same "
                                "include_directories and dependencies:",
                                target.name),
                    {fmt::format("static_library('whole_program', {}, cuda_args: '-rdc=false'),",
                                 meson_list(sources))})};
  }
};

} // namespace

const BuildSystemEdits& meson_edits() {
  static const MesonEdits build_system;
  return build_system;
}

} // namespace callcost
