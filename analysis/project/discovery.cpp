#include "project/discovery.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "project/build_folders.hpp"
#include "project/build_system.hpp"
#include "project/commands.hpp"
#include "project/recording.hpp"
#include "project/targets.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "tools/binaries.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr const char* record_remedy =
    "Clean the build, and record it with: callcost record --output build.json -- COMMAND";

bool has_cuda(const Steps& steps) {
  return std::ranges::count(steps, StepKind::cuda_compile, &BuildStep::kind) > 0;
}

// A database does not say what ran its commands. A makefile that could not have is left alone.
Path makefile_for_cuda(const Path& folder) {
  for (const char* name : {"GNUmakefile", "makefile", "Makefile"}) {
    if (is_regular_file(folder / name)) {
      const auto text = read_file(folder / name);
      return scan::contains_any(text, {"nvcc", "NVCC", ".cu", "MAKE)", "include "}) ? folder / name
                                                                                    : Path();
    }
  }
  return {};
}

Build read_database(std::string_view text, const Path& file, const Path& folder) {
  Build build{.folder = folder, .is_database = true};
  for (const auto& entry : parse_compile_database(text, file, folder)) {
    for (const auto& command : entry.commands) {
      std::ranges::move(steps_of(command, read_file, entry.file), std::back_inserter(build.steps));
    }
  }
  const auto unit = std::ranges::find(build.steps, StepKind::cuda_compile, &BuildStep::kind);
  build.makefile = makefile_for_cuda(folder);
  if (build.makefile.empty() && unit != build.steps.end() &&
      std::ranges::all_of(build.steps, [&](auto& step) { return step.folder == unit->folder; })) {
    build.makefile = makefile_for_cuda(unit->folder);
  }
  return build;
}

Build read_recording(std::string_view text, const Path& file) {
  const auto recording = parse_recording(text, file);
  Build build{.folder = recording.folder, .makefile = recording.makefile, .is_recorded = true};
  for (const auto& command : recording.commands) {
    follow_rename(command, build.steps);
    // The trial programs of CMake and of configure scripts are no part of the project.
    auto steps = steps_of(command, read_file);
    std::erase_if(steps, [](const BuildStep& step) {
      const auto output = step.output.string();
      return scan::contains(output, "/CompilerId") || scan::contains(output, "/cmTC_") ||
             scan::contains(output, "/meson-private/") || step.output.stem() == "conftest";
    });
    std::ranges::move(steps, std::back_inserter(build.steps));
  }
  return build;
}

Build read_folder(Path folder, const std::string& configuration) {
  if (is_cmake_folder(folder)) {
    const Path made_in = cmake_cache_value(folder, "CMAKE_CACHEFILE_DIR");
    if (weakly_canonical(made_in) != folder) {
      throw bad_input(fmt::format("{} was configured in {}", shown_path(folder), made_in.string()),
                      "A build that was moved still refers to its old folder. Configure and build "
                      "it again where it is now.");
    }
    folder = made_in;
  }
  return {steps_of_folder(folder, configuration), folder};
}

Build read_build(const Path& named, const std::string& configuration) {
  const auto remedy = fmt::format(
      "Name a build folder of CMake's, Meson's or Ninja's, or a compile_commands.json. Any other "
      "build has to be recorded. {}",
      record_remedy);
  if (!exists(named)) {
    throw bad_input(named.string() + " does not exist", remedy);
  }
  const auto file = is_directory(named) ? named / "compile_commands.json" : named;
  if (is_regular_file(file) && holds_code(content_of_file(file))) {
    throw bad_input(named.string() + " is a binary, and an audit needs the commands that build it",
                    remedy + ". For a binary's figures alone, use `callcost inspect`.");
  }
  const auto text = exists(file) ? read_file(file) : "";
  const auto opening = text.find_first_of("[{");
  if (opening != std::string::npos && text[opening] == '{' &&
      scan::contains(text, "\"callcost\"")) {
    return read_recording(text, file);
  }
  // A symbolic link to a build's database leads to the build folder, which has the link steps too.
  const auto folder = exists(file) ? canonical(file).parent_path() : canonical(named);
  if (configurations_of(folder).empty() && !configuration.empty()) {
    throw bad_input(named.string() + " is no folder of Ninja Multi-Config", "Leave --config out.");
  }
  auto build = is_build_folder(folder) ? read_folder(folder, configuration) : Build();
  // A folder's own files do not show the commands that a script runs, as in CMake's old FindCUDA.
  if (exists(file) && !has_cuda(build.steps)) {
    if (!scan::trimmed(std::string_view(text).substr(0, opening), " \t\r\n\xEF\xBB\xBF").empty()) {
      throw bad_input(named.string() + " is neither a recorded build nor a compile database",
                      remedy);
    }
    return read_database(text, file, folder);
  }
  if (!is_build_folder(folder)) {
    throw bad_input(named.string() + " holds no build that callcost can read", remedy);
  }
  return build;
}

std::vector<Target> cuda_targets(Build& build, const Path& named, const Path& binary) {
  if (!has_cuda(build.steps)) {
    const bool has_clang = std::ranges::any_of(build.steps, &BuildStep::is_clang_cuda);
    throw bad_input(fmt::format("no source of {} is compiled by nvcc", named.string()),
                    has_clang
                        ? clang_remedy
                        : fmt::format("A script may hide nvcc's commands. {}", record_remedy));
  }
  auto targets = build.is_database ? std::vector<Target>() : targets_of(build.steps);
  std::erase_if(targets, [](const Target& target) { return !has_cuda(target.steps); });
  if (!targets.empty()) {
    return targets;
  }
  // PyTorch's setup.py has Ninja compile in build/temp.*, and links into build/lib.* by itself.
  auto compiles = build.steps;
  std::erase_if(compiles, [](const BuildStep& step) { return step.source.empty(); });
  const bool is_setuptools = build.folder.filename().string().starts_with("temp.");
  return reconstruct_targets(compiles, is_setuptools ? build.folder.parent_path() : build.folder,
                             binary);
}

Target choose(const std::vector<Target>& targets, const std::string& name, const Path& build) {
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

// pip and others build in a temporary folder, and take it away at the end.
void require_sources(const Target& target) {
  for (const auto& step : target.steps) {
    if (!step.environment.empty() && step.kind == StepKind::cuda_compile &&
        (!exists(step.source) || !exists(step.folder))) {
      throw bad_input(fmt::format("{} was there when the build was recorded, but is gone now",
                                  (exists(step.folder) ? step.source : step.folder).string()),
                      "Record a build that keeps its sources, and the folders in which it compiles "
                      "them. For pip, that is one of a local folder, with --no-build-isolation.");
    }
  }
}

} // namespace

Target find_target(const Path& named, const TargetChoice& choice) {
  auto build = read_build(named, choice.configuration);
  auto target = choose(cuda_targets(build, named, choice.binary), choice.name, named);
  require_sources(target);
  find_build_system(build, target);
  std::ranges::copy_if(build.steps, std::back_inserter(target.other_steps), [&](const auto& step) {
    return step.runs_nvcc() && std::ranges::none_of(target.steps, [&](const BuildStep& own) {
             return own.output == step.output ||
                    (target.has_guessed_link && !own.has_own_command && own.source == step.source);
           });
  });
  target.binary = choice.binary.empty() ? target.binary : canonical(choice.binary);
  if (auto& last = target.steps.back(); last.kind == StepKind::link) {
    for (const auto& word : choice.link_with) {
      last.flags.push_back(word.starts_with('-') ? Flag{word.substr(1), "", {word}}
                                                 : input_flag(absolute(Path(word))));
    }
  }
  add_device_link(target);
  return target;
}

} // namespace callcost
