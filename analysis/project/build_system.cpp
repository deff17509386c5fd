#include "project/build_system.hpp"

#include "project/build_folders.hpp"
#include "project/targets.hpp"
#include "read/scan.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

Path meson_root(const Path& source) {
  for (auto folder = source.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    const auto file = folder / "meson.build";
    if (exists(file) && scan::contains("\n" + read_file(file), "\nproject(")) {
      return folder;
    }
  }
  return source.parent_path();
}

// Whether CMake's own rules hold nvcc's commands for the target's sources.
bool is_native_to_cmake(const Target& target, const Path& folder) {
  std::set<Path> objects;
  const auto configurations = configurations_of(folder);
  for (const auto& name : configurations.empty() ? Words{""} : configurations) {
    for (const auto& step : steps_of_folder(folder, name)) {
      objects.insert(step.runs_nvcc() ? weakly_canonical(step.output) : Path());
    }
  }
  return std::ranges::all_of(target.steps, [&](const BuildStep& step) {
    return step.kind != StepKind::cuda_compile || objects.contains(weakly_canonical(step.output));
  });
}

// The edits need CMake 3.18, and properties of the project's own targets. No such property reaches
// the custom commands of FindCUDA, or an external project.
bool has_edits_for_cmake(const Target& target, const Path& folder) {
  const auto version = [&](const char* part) {
    const auto text = cmake_cache_value(folder, fmt::format("CMAKE_CACHE_{}_VERSION", part));
    std::string_view digits = text;
    return scan::take_number(digits).value_or(0);
  };
  return std::pair(version("MAJOR"), version("MINOR")) >= std::pair(3L, 18L) &&
         std::ranges::all_of(target.steps, [&](const BuildStep& step) {
           return step.kind != StepKind::cuda_compile ||
                  (folder_above(step.folder, "CMakeCache.txt") == folder &&
                   !owner_of(step, "").empty() &&
                   !scan::contains(step.output.filename().string(), "_generated_"));
         });
}

// configure, qmake and their kin say so in a comment at the top.
bool says_it_is_generated(const Path& makefile) {
  const auto text = read_file(makefile);
  for (std::string_view rest = text; rest.starts_with('#') || rest.starts_with('\n');) {
    const auto line = scan::take_until(rest, '\n');
    if (scan::contains(line, "enerated") || scan::contains(line, "GENERATED")) {
      return true;
    }
  }
  return false;
}

} // namespace

void find_build_system(const Build& build, Target& target) {
  const auto& unit = *target.first_step(StepKind::cuda_compile);
  const auto cmake_folder = folder_above(unit.folder, "CMakeCache.txt");
  target.root = build.is_recorded && exists(build.folder) ? build.folder : unit.folder;
  if (!cmake_folder.empty()) {
    target.build_folder = cmake_folder;
    target.root = cmake_cache_value(cmake_folder, "CMAKE_HOME_DIRECTORY");
    if (build.is_database || !has_edits_for_cmake(target, cmake_folder)) {
      return;
    }
    target.build_file = target.root / "CMakeLists.txt";
    target.system = !build.is_recorded || is_native_to_cmake(target, cmake_folder)
                        ? BuildSystem::cmake
                        : BuildSystem::cmake_wrapper;
  } else if (exists(unit.folder / "meson-private")) {
    target.build_folder = unit.folder;
    target.root = meson_root(unit.source);
    target.build_file = target.root / "meson.build";
    target.system = BuildSystem::meson;
  } else if (is_regular_file(build.makefile) && !says_it_is_generated(build.makefile)) {
    target.root = build.is_recorded ? target.root : build.makefile.parent_path();
    target.build_file = build.makefile;
    target.system = BuildSystem::make;
    const auto text = read_file(build.makefile);
    target.may_hide_flags = build.is_database && (scan::contains(text, "NVCC_APPEND_FLAGS") ||
                                                  scan::contains(text, "NVCC_PREPEND_FLAGS"));
  }
  target.system = is_regular_file(target.build_file) ? target.system : BuildSystem::other;
}

} // namespace callcost
