#include "project/recording.hpp"

#include "model/names.hpp"
#include "project/build_tools.hpp"
#include "project/commands.hpp"
#include "project/memory_file.hpp"
#include "read/scan.hpp"
#include "report/kernel_cells.hpp"
#include "system/compiler_setup.hpp"
#include "system/console.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {

// The build generates this function, which holds the compiled recorder_library.cpp.
std::string_view recorder_library_bytes();

namespace {

// recorder_library.cpp writes the log. Each command here still has its whole environment.
std::vector<BuildCommand> commands_in(std::string_view log) {
  std::vector<BuildCommand> commands;
  std::string options_file;
  while (!log.empty()) {
    auto field = scan::take_until(log, '\0');
    if (scan::take(field, "D")) {
      commands.push_back({field});
    } else if (scan::take(field, "A")) {
      commands.back().words.emplace_back(field);
    } else if (scan::take(field, "E")) {
      const std::string name(scan::take_until(field, '='));
      commands.back().environment[name] = field;
    } else if (scan::take(field, "F")) {
      options_file = field;
    } else if (scan::take(field, "T")) {
      commands.back().options_files[options_file] = field;
    }
  }
  return commands;
}

// The makefile that the command reads. Empty if a line added to it may not reach nvcc.
Path makefile_of(const BuildCommand& make) {
  auto folder = make.folder;
  Words files;
  const auto& words = make.words;
  for (std::size_t index = 1; index < words.size(); ++index) {
    std::string_view word = words[index];
    const auto value = [&] {
      scan::take(word, "=");
      return word.empty() && index + 1 < words.size() ? words[++index] : std::string(word);
    };
    if (scan::take(word, "-C") || scan::take(word, "--directory")) {
      folder /= value();
    } else if (scan::take(word, "-f") || scan::take(word, "--file") ||
               scan::take(word, "--makefile")) {
      files.push_back(value());
    } else if (word.starts_with("NVCC_APPEND_FLAGS") || word == "-e") {
      return {};
    }
  }
  for (const auto& name : files.empty() ? Words{"GNUmakefile", "makefile", "Makefile"} : files) {
    if (is_regular_file(folder / name)) {
      return canonical(folder / name);
    }
  }
  return {};
}

Path top_makefile(const std::vector<BuildCommand>& commands) {
  std::set<Path> found;
  Path latest;
  for (const auto& command : commands) {
    const bool is_under_make = command.environment.contains("MAKELEVEL");
    const auto tool = tool_named(command.words.at(0));
    if (tool == BuildTool::make && !is_under_make) {
      latest = makefile_of(command);
    } else if (tool == BuildTool::nvcc) {
      found.insert(is_under_make ? latest : Path());
    }
  }
  return found.size() == 1 ? *found.begin() : Path();
}

// An environment holds secrets, so only the variables that the compilers read are kept. Those that
// were not set are kept as empty, since the audit's own environment may have them.
void keep_build_variables(BuildCommand& command) {
  auto kept = compiler_environment();
  kept.insert({{"PATH", ""}, {"LD_LIBRARY_PATH", ""}, {"LD_RUN_PATH", ""}});
  for (auto& [name, value] : kept) {
    value = command.environment[name];
  }
  command.environment = std::move(kept);
}

} // namespace

ExitCode record_build(const Words& command, const Path& output) {
  if (!scan::contains(command[0], "/") && find_on_path(command[0]).empty()) {
    throw bad_input(fmt::format("there is no program {} on PATH", command[0]),
                    "Give the build's words one by one. For a shell line, use: -- sh -c 'LINE'");
  }
  const InterruptGuard guard;
  const MemoryFile library(recorder_library_bytes());
  const MemoryFile log("");
  const auto others = environment_variable("LD_PRELOAD");
  const auto finished = run_process(
      {.arguments = command,
       .environment = {{"LD_PRELOAD", others + (others.empty() ? "" : " ") + library.path()},
                       // A sanitised program that the build runs would refuse the library.
                       {"ASAN_OPTIONS",
                        "verify_asan_link_order=0:" + environment_variable("ASAN_OPTIONS")},
                       {"CALLCOST_RECORD_LOG", log.path()}},
       .keeps_users_tmpdir = true,
       .shares_streams = true});
  if (finished.ending == Finished::Ending::interrupted) {
    throw Error(ExitCode::interrupted, "interrupted, so nothing was saved", "");
  }

  auto commands = commands_in(read_file(log.path()));
  Recording recording{std::filesystem::current_path(), top_makefile(commands)};
  Steps all_steps;
  for (auto& each : commands) {
    keep_build_variables(each);
    // An options file that only another one names may be gone. The audit will say so.
    const auto steps =
        steps_of(each, [](const Path& file) { return exists(file) ? read_file(file) : ""; });
    std::ranges::copy(steps, std::back_inserter(all_steps));
    if (!steps.empty() || follow_rename(each, all_steps)) {
      recording.commands.push_back(std::move(each));
    }
  }
  const auto units = std::ranges::count(all_steps, StepKind::cuda_compile, &BuildStep::kind);
  const bool has_clang = std::ranges::any_of(all_steps, &BuildStep::is_clang_cuda);
  const auto ending = fmt::format("{} {}", command[0], finished.how_it_ended());
  if (units == 0) {
    const auto cause =
        fmt::format("nvcc compiled no CUDA source, so {} was not written", output.string());
    throw !finished.succeeded()
        ? tool_failed(ending + ", and " + cause, "Make the build work first.")
        : bad_input(cause, has_clang
                               ? clang_remedy
                               : "Clean the build first, so that it runs all its commands. Those "
                                 "that a server or a container runs for it cannot be seen.");
  }
  write_file(output, to_text(recording));
  note(fmt::format("wrote {}: {}, for {}", output.string(),
                   counted(std::ssize(recording.commands), "command"),
                   counted(units, "CUDA source")));
  if (!finished.succeeded()) {
    throw tool_failed(ending, "The commands up to there are saved. If it was the device link that "
                              "failed, the audit can look for a build that links.");
  }
  return ExitCode::done;
}

} // namespace callcost
