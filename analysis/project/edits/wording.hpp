#pragma once

// The kinds of edit, and the spelling of what goes into them.

#include "model/names.hpp"
#include "model/project.hpp"
#include "system/files.hpp"

#include <fmt/core.h>

namespace callcost {

inline std::string escaped(std::string_view text, std::string_view special, char escape = '\\') {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) {
      result += escape;
    }
    result += letter;
  }
  return result;
}

template <typename Items, typename Spell>
std::string joined(const Items& items, const char* separator, Spell spell) {
  std::string text;
  for (const auto& item : items) {
    text += (text.empty() ? "" : separator) + std::string(spell(item));
  }
  return text;
}

inline std::string from_root(const Target& target, const Path& file) {
  return file.lexically_relative(target.root);
}

inline std::string names_of(const Target& target, const Units& units, Path BuildStep::* file) {
  Words names;
  for (const auto* unit : units) {
    names.push_back(from_root(target, unit->*file));
  }
  return listed(names);
}

inline Edit by_hand(const std::string& instruction, const Words& lines = {}) {
  return {.instruction = instruction, .lines = lines};
}

inline Edit created(const Path& path, const Words& lines) {
  const std::string file = proximate(path);
  return {.action = Edit::Action::create,
          .instruction = fmt::format("Create {}:", file),
          .file = file,
          .lines = lines};
}

inline Edit appended(const Path& path, const Words& lines) {
  const std::string file = proximate(path);
  return {.action = Edit::Action::append,
          .instruction = fmt::format("At the end of {}, add:", file),
          .file = file,
          .lines = lines};
}

inline Edit remove_rdc() {
  return by_hand("Take out any -rdc=true or -dc that your build files add themselves.");
}

inline Edit take_out(const Target& target, const Units& units) {
  return by_hand(fmt::format("Take {} out of the list of sources.",
                             names_of(target, units, &BuildStep::source)));
}

} // namespace callcost
