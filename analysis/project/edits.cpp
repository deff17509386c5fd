#include "project/edits.hpp"

#include "model/names.hpp"
#include "project/build_step.hpp"
#include "project/discovery.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

std::string escaped(std::string_view text, std::string_view special, char escape = '\\') {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) {
      result += escape;
    }
    result += letter;
  }
  return result;
}

std::string make_path(const Target& target, const Path& file) {
  return escaped(escaped(from_root(target, file), " #:;%"), "$", '$');
}

} // namespace

Edit by_hand(const std::string& instruction, const Words& lines) {
  return {.instruction = instruction, .lines = lines};
}

Edit created(const Path& path, const Words& lines) {
  const std::string file = proximate(path);
  return {Edit::Action::create, fmt::format("Create {}:", file), file, {}, {}, lines};
}

Edit appended(const Path& path, const Words& lines) {
  const std::string file = proximate(path);
  return {Edit::Action::append, fmt::format("At the end of {}, add:", file), file, {}, {}, lines};
}

Edit in_build_file(const Target& target, const Words& lines) {
  if (target.system == BuildSystem::cmake) {
    return appended(target.root / "CMakeLists.txt", lines);
  }
  if (target.system == BuildSystem::meson) {
    auto edit = by_hand("", lines);
    edit.file = proximate(target.root / "meson.build");
    edit.instruction = fmt::format("In {}, after project(), add:", *edit.file);
    return edit;
  }
  for (const char* name : {"GNUmakefile", "makefile", "Makefile"}) {
    if (exists(target.root / name)) {
      return appended(target.root / name, lines);
    }
  }
  return by_hand("At the end of your Makefile, add:", lines);
}

Edit remove_rdc() {
  return by_hand("Take out any -rdc=true or -dc that your build files add themselves.");
}

std::string from_root(const Target& target, const Path& file) {
  return file.lexically_relative(target.root);
}

std::string names_of(const Target& target, const Units& units, Path BuildStep::* file) {
  Words names;
  for (const auto* unit : units) {
    names.push_back(from_root(target, unit->*file));
  }
  return listed(names);
}

std::string cmake_text(const std::string& text) { return escaped(text, "\\\"$;"); }

std::string cmake_path(const Target& target, const Path& file) {
  return fmt::format("\"${{CMAKE_SOURCE_DIR}}/{}\"", cmake_text(from_root(target, file)));
}

std::string cmake_targets(const Target& target) {
  std::set<std::string> owners{target.name};
  for (const auto* unit : target.relocatable_units()) {
    owners.insert(owner_of(*unit, target.name));
  }
  return joined(owners, " ", std::identity());
}

std::string cmake_rdc_off(const std::string& targets) {
  return fmt::format("set_property(TARGET {} PROPERTY CUDA_SEPARABLE_COMPILATION OFF)", targets);
}

std::string meson_list(const Words& words) {
  return joined(words, ", ", [](const auto& word) { return "'" + escaped(word, "\\'") + "'"; });
}

std::string make_text(const Words& words) { return escaped(quoted_command(words), "$", '$'); }

std::string make_rule(const Target& target, const BuildStep& unit, const Units& included) {
  auto words = words_of(unit.flags);
  words.insert(words.begin(), "nvcc");
  const auto move = unit.folder == target.root
                        ? ""
                        : "cd " + make_text({from_root(target, unit.folder)}) + " && ";
  words.insert(words.end(), {"-c", unit.source.lexically_relative(unit.folder), "-o",
                             unit.output.lexically_relative(unit.folder)});
  const auto more_inputs =
      joined(included, "", [&](const auto* each) { return " " + make_path(target, each->source); });
  return fmt::format("{}: {}{} ; {}{}", make_path(target, unit.output),
                     make_path(target, unit.source), more_inputs, move, make_text(words));
}

} // namespace callcost
