#include "cli/project_options.hpp"

#include "metrics/occupancy.hpp"
#include "model/inventory.hpp"
#include "system/parallel.hpp"

#include <fmt/core.h>

namespace callcost {

std::vector<Option> ProjectOptions::around(const std::vector<Option>& own) {
  std::vector<Option> options{
      {"BUILD", "", &settings_.build,
       "A file from `record`, a build folder, or a compile_commands.json", true},
      {"COMMAND", "", &settings_.command.words,
       "After --, a command that runs the program, to time it"},
      {"--target", "NAME", &settings_.target.name,
       "The program or library, where there are several"},
      {"--config", "NAME", &settings_.target.configuration,
       "The configuration, for Ninja Multi-Config (the one that is built)"},
      {"--patch", "FILE", &settings_.patch, "Write the first advice as a unified diff"}};
  options.insert(options.end(), own.begin(), own.end());
  options.insert(
      options.end(),
      {{"--arch", "ARCH", &settings_.arch,
        "The architecture to report on (the GPU's, or the newest built)"},
       {"--block", "N", &block_,
        fmt::format("Threads in a block, for the occupancy of untimed kernels ({})",
                    Launch::usual_block_size)},
       {"--compare", "FILE", &settings_.command.compared_files,
        "Compare this file, which the command writes, between builds"},
       {"--stdin", "FILE", &input_, "The command's standard input"},
       {"--explain", "", &settings_.explains,
        "Measure why each kernel is slower than in its fastest build"},
       {"--timing",
        "replay|runs",
        &timing_,
        "Time only by this method (replay, and runs where it is not faithful)",
        false,
        1,
        {"replay", "runs"}},
       {"--binary", "FILE", &binary_, "Your program, if callcost cannot find it"},
       {"--link-with", "ARG", &settings_.target.link_with,
        "A library or flag that the link needs as well"},
       {"--build-dir", "DIR", &settings_.folder, "Where to build (in callcost's cache folder)"},
       {"--jobs", "N", &jobs_, "Compilers to run at once (one for each core)"},
       {"--all", "", &settings_.shows_all, "Show every build, kernel and call"}});
  return output_.options_after(options);
}

void ProjectOptions::check() {
  settings_.block_size =
      within<std::int64_t>("--block", block_.value_or(Launch::usual_block_size), 1, max_block_size);
  settings_.jobs = jobs_ ? static_cast<std::size_t>(within<std::int64_t>("--jobs", *jobs_, 1, 4096))
                         : usable_cores();
  check_files();
  check_timing();
}

void ProjectOptions::check_timing() {
  if (!timing_.empty()) {
    check_choice("--timing", timing_, {"replay", "runs"});
  }
  settings_.timing = timing_.empty()     ? TimedBy::none
                     : timing_ == "runs" ? TimedBy::runs
                                         : TimedBy::replay;
  if (settings_.command.words.empty() && (settings_.explains || !timing_.empty())) {
    throw bad_input("--explain and --timing need a command", "End with: -- PROGRAM ARGUMENTS");
  }
  if (!settings_.replays() && (settings_.explains || settings_.timing == TimedBy::replay)) {
    throw bad_input(fmt::format("{} replays launches, which {} does not",
                                settings_.explains ? "--explain" : "--timing replay",
                                settings_.against.empty() ? "--timing runs" : "--against"),
                    "Leave one or the other out.");
  }
}

void ProjectOptions::check_files() {
  auto& command = settings_.command;
  if (command.words.empty() && (!command.compared_files.empty() || !input_.empty())) {
    throw bad_input("--compare and --stdin need a command", "End with: -- PROGRAM ARGUMENTS");
  }
  if (!binary_.empty() && !is_regular_file(Path(binary_))) {
    throw bad_input(fmt::format("--binary {} is not a file", binary_), "Build it first.");
  }
  settings_.target.binary = binary_;
  // A redirected file is the command's input, as in `callcost audit . -- ./app < scene.txt`.
  std::error_code is_no_file;
  const auto redirected = std::filesystem::canonical("/dev/stdin", is_no_file);
  command.input = input_.empty() && is_regular_file(redirected) ? redirected : Path(input_);
  // Any word of the command may be a file that it reads or writes.
  Words named{settings_.build, settings_.against, binary_, command.input};
  for (const auto* words : {&command.words, &command.compared_files, &settings_.target.link_with}) {
    std::ranges::copy_if(*words, std::back_inserter(named), [](auto& word) { return word != "-"; });
  }
  if (is_standard_output(settings_.patch)) {
    throw bad_input("--patch cannot be standard output, where the report goes", "Name a file.");
  }
  output_.check(named, {{"--patch", settings_.patch, OutputFile::Kind::patch}});
}

} // namespace callcost
