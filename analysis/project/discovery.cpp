#include "project/discovery.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "project/build_step.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

#include <set>

namespace callcost {
namespace {

using Steps = std::vector<BuildStep>;

void add_steps(const std::vector<BuildCommand>& commands, Steps& steps, const Path& source = {}) {
  for (const auto& command : commands) {
    if (auto step = step_of(command, read_file, source)) {
      steps.push_back(std::move(*step));
    }
  }
}

// Unlike an exported database, `ninja -t compdb` lists the links too. It writes nothing.
Steps steps_of_ninja(const Path& folder) {
  const auto finished = run_process({{installation().ninja, "-t", "compdb", "-x"}, folder});
  const std::string origin = folder / "build.ninja";
  if (!finished.succeeded()) {
    throw bad_input(
        fmt::format("Ninja cannot read {}: {}", origin, scan::trimmed(finished.errors, "\n")),
        "Configure the build again.");
  }
  Steps steps;
  for (const auto& entry : parse_compile_database(finished.output, origin, folder)) {
    add_steps(entry.commands, steps);
  }
  return steps;
}

Steps steps_of_cmake_make(const Path& folder) {
  Steps steps;
  const auto folders = read_file(folder / "CMakeFiles/TargetDirectories.txt");
  for (std::string_view rest = folders; !rest.empty();) {
    const Path own = scan::take_until(rest, '\n');
    if (!exists(own / "flags.make")) {
      continue;
    }
    for (const auto& recipe :
         make_recipes(read_file(own / "build.make"), read_file(own / "flags.make"))) {
      add_steps(commands_of_line(recipe, folder), steps);
    }
    for (const char* script : {"dlink.txt", "link.txt"}) {
      const auto text = exists(own / script) ? read_file(own / script) : "";
      for (std::string_view lines = text; !lines.empty();) {
        add_steps(commands_of_line(scan::take_until(lines, '\n'), own.parent_path().parent_path()),
                  steps);
      }
    }
  }
  return steps;
}

std::string cache_value(const Path& folder, const std::string& key) {
  const auto cache = read_file(folder / "CMakeCache.txt");
  std::string_view rest = cache;
  rest.remove_prefix(std::min(rest.size(), rest.find("\n" + key + ":")));
  scan::take_until(rest, '=');
  return std::string(scan::take_until(rest, '\n'));
}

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

void add_with_inputs(const BuildStep& step, const std::map<Path, const BuildStep*>& makers,
                     std::set<Path>& seen, Steps& ordered) {
  if (!seen.insert(step.output).second) {
    return;
  }
  for (const auto& flag : step.flags) {
    if (const auto maker = makers.find(flag.value); flag.is_input() && maker != makers.end()) {
      add_with_inputs(*maker->second, makers, seen, ordered);
    }
  }
  ordered.push_back(step);
}

// CMake names a target in the folder of its device link, or else of its first object.
std::string name_of(const BuildStep& link, const std::map<Path, const BuildStep*>& makers) {
  const BuildStep* own = nullptr;
  for (const auto& flag : link.flags) {
    const auto maker = makers.find(flag.value);
    if (maker != makers.end() && maker->second->kind != StepKind::archive &&
        (own == nullptr || maker->second->kind == StepKind::device_link)) {
      own = maker->second;
    }
  }
  return owner_of(own != nullptr ? *own : link, link.output.filename());
}

std::vector<Target> targets_of(const Steps& steps) {
  std::map<Path, const BuildStep*> makers;
  for (const auto& step : steps) {
    makers.emplace(step.output, &step);
  }
  std::vector<Target> targets;
  for (const auto& [output, step] : makers) {
    if (step->kind != StepKind::link && step->kind != StepKind::archive) {
      continue;
    }
    Target target{.name = name_of(*step, makers), .binary = output};
    std::set<Path> seen;
    add_with_inputs(*step, makers, seen, target.steps);
    targets.push_back(std::move(target));
  }
  return targets;
}

Target choose(std::vector<Target> targets, const std::string& name, const Path& build) {
  std::erase_if(targets, [](const Target& target) {
    return target.first_step(StepKind::cuda_compile) == nullptr;
  });
  if (targets.empty()) {
    throw bad_input(
        fmt::format("no target of {} is compiled by nvcc", build.string()),
        "The audit needs nvcc's own commands. Where a script hides them, record a whole "
        "build with `bear -- make`, and name its compile_commands.json.");
  }
  const bool has_linked = std::ranges::any_of(targets, &Target::is_linked);
  std::vector<const Target*> matches;
  Words names;
  for (const auto& target : targets) {
    const bool is_shared = std::ranges::count(targets, target.name, &Target::name) > 1;
    names.push_back(is_shared ? proximate(target.binary).string() : target.name);
    if (name.empty()
            ? target.is_linked() || !has_linked
            : name == names.back() || name == target.binary.filename() ||
                  weakly_canonical(absolute(Path(name))) == weakly_canonical(target.binary)) {
      matches.push_back(&target);
    }
  }
  if (matches.size() == 1) {
    return *matches[0];
  }
  throw bad_input(matches.empty() ? fmt::format("{} has no CUDA target {}", build.string(), name)
                                  : build.string() + " has several CUDA targets",
                  fmt::format("Choose one with --target: {}.", listed(names, "or")));
}

// The flags of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS join each step's own, so that a build kind
// edits them with the rest: LTO repeats them at its link, and unity takes -rdc away.
void add_inherited_flags(Target& target) {
  for (auto& step : target.steps) {
    if (step.runs_nvcc() && step.kind != StepKind::archive) {
      const auto before = flags_for(step, environment_variable("NVCC_PREPEND_FLAGS"), read_file);
      const auto after = flags_for(step, environment_variable("NVCC_APPEND_FLAGS"), read_file);
      step.flags.insert(step.flags.begin(), before.begin(), before.end());
      step.flags.insert(step.flags.end(), after.begin(), after.end());
    }
  }
}

} // namespace

std::map<std::string, std::string> without_inherited_flags() {
  return {{"NVCC_PREPEND_FLAGS", ""}, {"NVCC_APPEND_FLAGS", ""}};
}

std::string owner_of(const BuildStep& step, const std::string& otherwise) {
  auto owner = otherwise;
  bool follows_cmake_files = false;
  for (const auto& part : step.output) {
    owner = follows_cmake_files && part.extension() == ".dir" ? part.stem().string() : owner;
    follows_cmake_files = part == "CMakeFiles";
  }
  return owner;
}

Target find_target(const Path& build, const TargetChoice& choice) {
  const std::string remedy =
      "Name a build folder of CMake's or Meson's, or a compile_commands.json; "
      "for a Makefile, record one with: make clean && bear -- make";
  if (!exists(build)) {
    throw bad_input(build.string() + " does not exist", remedy);
  }
  const auto database = is_directory(build) ? build / "compile_commands.json" : build;
  // A symbolic link to a build's database leads to the build folder, which has the link steps too.
  auto folder = canonical(exists(database) ? database : build);
  folder = exists(database) ? folder.parent_path() : folder;
  const bool is_cmake = exists(folder / "CMakeCache.txt");
  const bool is_meson = exists(folder / "meson-private");
  if (!is_cmake && !is_meson && !exists(database)) {
    throw bad_input(build.string() + " holds no build that callcost can read", remedy);
  }
  if (is_cmake) {
    const Path made_in = cache_value(folder, "CMAKE_CACHEFILE_DIR");
    if (weakly_canonical(made_in) != folder) {
      throw bad_input(fmt::format("{} was configured in {}", build.string(), made_in.string()),
                      "A build that was moved still refers to its old folder. Configure and build "
                      "it again where it is now.");
    }
    folder = made_in;
  }
  Steps steps;
  if (is_cmake || is_meson) {
    steps = exists(folder / "build.ninja") ? steps_of_ninja(folder) : steps_of_cmake_make(folder);
  } else {
    for (const auto& entry : parse_compile_database(read_file(database), database, folder)) {
      add_steps(entry.commands, steps, entry.file);
    }
  }
  auto target = choose(is_cmake || is_meson ? targets_of(steps)
                                            : reconstruct_targets(steps, folder, choice.binary),
                       choice.name, build);
  const auto& unit = *target.first_step(StepKind::cuda_compile);
  target.system = is_cmake ? BuildSystem::cmake : is_meson ? BuildSystem::meson : BuildSystem::make;
  target.root = is_cmake   ? Path(cache_value(folder, "CMAKE_HOME_DIRECTORY"))
                : is_meson ? meson_root(unit.source)
                           : unit.folder;
  target.binary = choice.binary.empty() ? target.binary : canonical(choice.binary);
  if (auto& last = target.steps.back(); last.kind == StepKind::link) {
    for (const auto& word : choice.link_with) {
      last.flags.push_back(word.starts_with('-') ? flag_of(word)
                                                 : input_flag(absolute(Path(word))));
    }
  }
  add_inherited_flags(target);
  add_device_link(target);
  return target;
}

} // namespace callcost
