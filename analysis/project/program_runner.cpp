#include "project/program_runner.hpp"

#include "model/error.hpp"
#include "model/replay.hpp"
#include "project/memory_file.hpp"
#include "project/targets.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"
#include "tools/cupti_libraries.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {

// The build generates these functions, which hold the compiled swap_library.cpp and harness/replay.
std::string_view swap_library_bytes();
std::string_view replay_library_bytes();

namespace {

namespace fs = std::filesystem;

Path file_named_by(const Words& words, std::size_t index) {
  if (index == 0 && !scan::contains(words[0], "/")) {
    if (auto program = find_on_path(words[0]); !program.empty()) {
      return program;
    }
  }
  std::error_code absent;
  return fs::is_regular_file(words[index], absent) ? words[index] : "";
}

std::optional<fs::file_time_type> written_at(const Path& file) {
  return is_regular_file(file) ? std::optional(last_write_time(file)) : std::nullopt;
}

// A trace of so many takes about 100 MB.
constexpr int most_listed_launches = 2'000'000;

Variables variables_for(const RunOptions& options, const Path& traces) {
  if (options.replay_folder.empty()) {
    return {{"CALLCOST_TRACE_FOLDER", traces},
            {"CALLCOST_TRACE_LAUNCHES",
             std::to_string(options.lists_launches ? most_listed_launches : 0)}};
  }
  static const MemoryFile library(replay_library_bytes());
  // A launch that waited for the GPU would wait for the gate, which opens after the last launch.
  return {{"CALLCOST_REPLAY_LIBRARY", library.path()},
          {replay_folder_variable, options.replay_folder},
          {"CUDA_LAUNCH_BLOCKING", ""}};
}

} // namespace

const Path& ProgramRunner::tracer() const {
  if (tracer_.empty()) {
    tracer_ = tracer_library(toolkit_);
  }
  return tracer_;
}

ProgramRunner::ProgramRunner(UserCommand command, const std::vector<Path>& binaries,
                             Toolkit toolkit)
    : command_(std::move(command)), toolkit_(std::move(toolkit)) {
  for (std::size_t index = 0; index < command_.words.size(); ++index) {
    const auto file = file_named_by(command_.words, index);
    if (!file.empty() && std::ranges::any_of(binaries, [&](const Path& binary) {
          return equivalent(file, binary);
        })) {
      program_words_.push_back(index);
    }
  }
  if (is_shared_library(binaries[0])) {
    libraries_ = binaries;
    program_words_.clear();
  } else if (program_words_.empty()) {
    throw bad_input(fmt::format("the command `{}` does not use {}", quoted_command(command_.words),
                                proximate(binaries[0]).string()),
                    "One of its words must be that program, so that each build can take its place. "
                    "For `< FILE`, use --stdin FILE.");
  }
  if (!command_.input.empty() && !is_regular_file(command_.input)) {
    throw bad_input(fmt::format("--stdin {} is not a file", command_.input.string()),
                    "The program runs many times, so its input has to be a regular file.");
  }
}

ProgramRun ProgramRunner::run(const Path& binary, const RunOptions& options) const {
  const TemporaryFolder scratch;
  const auto traces = scratch.path() / "traces";
  create_directory(traces);
  Process process{.arguments = command_.words,
                  .environment = variables_for(options, traces),
                  .keeps_users_tmpdir = true};
  process.environment["CUDA_INJECTION64_PATH"] = tracer();
  process.input = command_.input.empty() ? process.input : command_.input;
  if (options.patience_seconds) {
    process.silence_limit = std::chrono::duration<double>(*options.patience_seconds);
  }
  for (const auto index : program_words_) {
    process.arguments[index] = absolute(binary);
  }
  const auto swap_mark = scratch.path() / "swapped";
  if (!libraries_.empty()) {
    static const MemoryFile swap(swap_library_bytes());
    const auto others = environment_variable("LD_AUDIT");
    process.environment.insert({{"LD_AUDIT", swap.path() + (others.empty() ? "" : ":") + others},
                                {"CALLCOST_SWAP_FIRST", absolute(libraries_.front())},
                                {"CALLCOST_SWAP_LAST", absolute(libraries_.back())},
                                {"CALLCOST_SWAP_COPY", absolute(binary)},
                                {"CALLCOST_SWAP_MARK", swap_mark}});
  }
  // A file left by the last run must not pass for this one's, and it is not ours to delete.
  std::map<std::string, std::optional<fs::file_time_type>> written_before;
  for (const auto& file : command_.compared_files) {
    written_before[file] = written_at(file);
  }

  const auto started = std::chrono::steady_clock::now();
  auto finished = run_process(process);
  if (finished.ending == Finished::Ending::interrupted) {
    throw Error(ExitCode::interrupted, "interrupted", "");
  }
  const auto said = scan::trimmed(finished.errors, " \r\n");
  ProgramRun run{{}, finished.how_it_ended(), std::string(said.substr(said.rfind('\n') + 1))};
  run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  run.has_succeeded = finished.succeeded();
  run.outputs["standard output"] = std::move(finished.output);
  for (const auto& [file, before] : written_before) {
    const auto now = written_at(file);
    run.outputs[file] = now && now != before ? std::optional(read_file(file)) : std::nullopt;
  }
  for (const auto& file : fs::directory_iterator(traces)) {
    add_trace(read_file(file), run);
  }
  if (finished.ending != Finished::Ending::exited) {
    run.fault = "it " + run.ending;
  } else if (!libraries_.empty() && !exists(swap_mark)) {
    run.fault = "the command did not load that library, or an exact copy of it";
  } else if (run.kernels.empty() && !run.fault && options.replay_folder.empty()) {
    run.fault = "it launched no kernel, and " + run.ending;
  }
  if (run.fault) {
    scratch.require_room(); // A trace that did not fit is no fault of the program's.
  }
  return run;
}

} // namespace callcost
