#include "project/build_step.hpp"
#include "project/edits/build_system.hpp"
#include "project/edits/wording.hpp"
#include "read/build_text.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"

namespace callcost {
namespace {

std::string make_text(const Words& words) { return escaped(quoted_command(words), "$", '$'); }

std::string make_path(const Target& target, const Path& file) {
  return escaped(escaped(from_root(target, file), " #:;%"), "$", '$');
}

std::string make_rule(const Target& target, const BuildStep& unit, const std::string& more_inputs) {
  auto words = words_of(unit.flags);
  words.insert(words.begin(), "nvcc");
  const auto move = unit.folder == target.root
                        ? ""
                        : "cd " + make_text({from_root(target, unit.folder)}) + " && ";
  words.insert(words.end(), {"-c", unit.source.lexically_relative(unit.folder), "-o",
                             unit.output.lexically_relative(unit.folder)});
  return fmt::format("{}: {}{} ; {}{}", make_path(target, unit.output),
                     make_path(target, unit.source), more_inputs, move, make_text(words));
}

Edit in_makefile(const Target& target, const Words& lines) {
  for (const char* name : {"GNUmakefile", "makefile", "Makefile"}) {
    if (exists(target.root / name)) {
      return appended(target.root / name, lines);
    }
  }
  return by_hand("At the end of your Makefile, add:", lines);
}

class MakeEdits : public BuildSystemEdits {
public:
  [[nodiscard]] Edits lto(const Target& target, const Words& compile,
                          const Words& link) const override {
    const auto flags = [](const Words& words) {
      // The line takes the place of the environment's flags, with which the build was measured.
      auto all = split_words(environment_variable("NVCC_APPEND_FLAGS"));
      all.insert(all.end(), words.begin(), words.end());
      return "export NVCC_APPEND_FLAGS = " + make_text(all);
    };
    return {in_makefile(target, compile[0] == "-dlto"
                                    ? Words{flags(link)}
                                    : Words{flags(link), "%.o: " + flags(compile)})};
  }

  [[nodiscard]] Edits unity(const Target& target, const BuildStep& /*home*/, const BuildStep& unity,
                            const std::vector<Flag>& /*added*/) const override {
    const auto units = target.relocatable_units();
    const auto inputs =
        joined(units, " ", [&](const auto* unit) { return make_path(target, unit->source); });
    return {in_makefile(target, {make_rule(target, unity, " " + inputs)}),
            by_hand(fmt::format("Link {} in place of {}.", from_root(target, unity.output),
                                names_of(target, units, &BuildStep::output)))};
  }

  [[nodiscard]] Edits no_rdc(const Target& target, const Units& whole_program) const override {
    Words lines;
    for (const auto* unit : whole_program) {
      lines.push_back(make_rule(target, *unit, ""));
    }
    return {in_makefile(target, lines)};
  }
};

} // namespace

const BuildSystemEdits& make_edits() {
  static const MakeEdits build_system;
  return build_system;
}

} // namespace callcost
