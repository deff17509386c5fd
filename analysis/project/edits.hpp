#pragma once

// The parts from which a build kind writes its advice: edits, and each build system's spelling.

#include "model/project.hpp"
#include "system/files.hpp"

namespace callcost {

using Edits = std::vector<Edit>;

Edit by_hand(const std::string& instruction, const Words& lines = {});
Edit created(const Path& path, const Words& lines);
Edit appended(const Path& path, const Words& lines);
// Adds the lines to the target's top-level CMakeLists.txt, meson.build or Makefile.
Edit in_build_file(const Target& target, const Words& lines);
Edit remove_rdc();

std::string from_root(const Target& target, const Path& file);
// The units' sources or outputs, as in "a.cu and b.cu".
std::string names_of(const Target& target, const Units& units, Path BuildStep::* file);

std::string cmake_text(const std::string& text);
std::string cmake_path(const Target& target, const Path& file);
// The names of the target and of the CMake targets that hold its relocatable units.
std::string cmake_targets(const Target& target);
std::string cmake_rdc_off(const std::string& targets);

std::string meson_list(const Words& words);

std::string make_text(const Words& words);
// A rule that compiles the unit, and also depends on the sources of `included`.
std::string make_rule(const Target& target, const BuildStep& unit, const Units& included = {});

template <typename Items, typename Format>
std::string joined(const Items& items, const char* separator, Format format) {
  std::string text;
  for (const auto& item : items) {
    text += (text.empty() ? "" : separator) + std::string(format(item));
  }
  return text;
}

} // namespace callcost
