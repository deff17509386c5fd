#pragma once

// The parts from which a build kind writes its advice: edits, and each build system's spelling.
// A kind edits a file only where it is sure to give the commands that were measured. Otherwise it
// says which commands must change.

#include "model/project.hpp"
#include "system/files.hpp"

#include <set>

namespace callcost {

using Edits = std::vector<Edit>;

Edit by_hand(const std::string& instruction, const Words& lines = {});
Edit created(const Path& path, const Words& lines);
Edit appended(const Path& path, const Words& lines);
Edit replaced(const Path& path, std::int64_t first_line, std::int64_t last_line,
              const Words& lines);
inline Edit replaced(const Path& path, std::int64_t line, const Words& lines) {
  return replaced(path, line, line, lines);
}

Words lines_of(const Path& file);

// The files of the build file's name, from the target's root down to each of its CUDA sources.
std::set<Path> build_files_of(const Target& target);

// Whether the file lies in a build folder that is apart from the sources.
bool is_generated(const Target& target, const Path& file);

std::string from_root(const Target& target, const Path& file);
// As in "a.cu and b.cu".
std::string sources_of(const Target& target, const Units& units);
// As in "the commands that compile a.cu and b.cu", or "the command that builds app".
std::string compile_commands_of(const Target& target, const Units& units);
// As in "the command that links app".
std::string link_command_of(const Target& target, const BuildStep& device_link);

// Whether another target of the build compiles one of the units' sources, or links their code.
bool is_shared_with_others(const Target& target, const Units& units);

std::string cmake_text(const std::string& text);
// Each word inside a generator expression, as in "$<DEVICE_LINK:-dlto>".
std::string cmake_options(const Words& words, const char* expression);
// The line that adds the words to each CUDA compile of a CMake target.
std::string cmake_compile_options(const std::string& owner, const Words& words);
std::string cmake_path(const Target& target, const Path& file);
// The CMake targets that hold the units.
std::set<std::string> cmake_owners(const Target& target, const Units& units);
// Lines that set a property of the sources, for the folder in which `owners` are defined.
Words cmake_source_property(const Target& target, const std::vector<Path>& sources,
                            const std::set<std::string>& owners, const std::string& setting);

// Lines after which the units are compiled without -rdc, and the target's others as before. There
// are none if that cannot be done without harm to the build's other targets.
Words cmake_without_rdc(const Target& target, const Units& units);

std::string meson_list(const Words& words);
// Adds the lines after the call of project(), where arguments for the whole project must stand.
std::optional<Edit> after_meson_project(const Target& target, const Words& lines);

// The value of NVCC_APPEND_FLAGS that adds the flags to those that the unit has from it.
std::string appended_flags(const BuildStep& unit, const Words& flags);
// Has the Makefile give each nvcc command that value of NVCC_APPEND_FLAGS.
Edit exported_in_make(const Target& target, const std::string& value);

template <typename Items, typename Format>
std::string joined(const Items& items, const char* separator, Format format) {
  std::string text;
  for (const auto& item : items) {
    text += (text.empty() ? "" : separator) + std::string(format(item));
  }
  return text;
}

} // namespace callcost
