#include "project/program_runner.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "project/memory_file.hpp"
#include "project/targets.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"
#include "tools/meson_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace callcost {

// The build generates this function, which holds the compiled swap_library.cpp.
std::string_view swap_library_bytes();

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

// harness/inject/injection.cpp writes the trace, and defines its format.
void add_trace(const std::string& text, ProgramRun& run) {
  if (!text.ends_with("end\n")) {
    run.fault = "it ended without running its exit handlers, so its launches were not recorded";
  }
  std::istringstream lines(text);
  for (std::string kind, symbol; lines >> kind;) {
    LaunchShape shape;
    std::int64_t device = 0;
    std::int64_t launches = 0;
    if (kind == "error") {
      std::getline(lines >> std::ws, run.fault.emplace());
    } else if (kind == "kernel" && lines >> device >> shape.registers >> shape.block_size >>
                                       shape.dynamic_shared_bytes >> launches >> shape.total_ns >>
                                       symbol) {
      auto& trace = run.kernels[stable_name(symbol)];
      trace.launches += launches;
      trace.total_ns += shape.total_ns;
      if (shape.total_ns > trace.slowest.total_ns) {
        trace.slowest = shape;
      }
      run.devices.insert(device);
    }
  }
}

// CUPTI's headers use the types of their own release's cuda.h, so downloads go by release.
MesonProject tracer_project(const Toolkit& toolkit) {
  const auto release = toolkit.release();
  const auto added = installation().downloads / "cupti" / release.text();
  const bool is_named_by_major = release.major == 12; // the wheels of later ones share one name
  const auto wheel =
      added / "nvidia" / (is_named_by_major ? "cuda_cupti" : fmt::format("cu{}", release.major));
  const auto extras = toolkit.root / "extras/CUPTI";
  // Each home is the folder of cupti.h, and that of the library.
  std::vector<std::pair<Path, Path>> homes;
  std::ranges::transform(toolkit.library_folders, std::back_inserter(homes),
                         [&](const Path& folder) { return std::pair(toolkit.headers, folder); });
  homes.emplace_back(extras / "include", extras / "lib64");
  homes.emplace_back(wheel / "include", wheel / "lib");
  for (const auto& [headers, folder] : homes) {
    const auto library = folder / fmt::format("libcupti.so.{}", release.major);
    if (exists(headers / "cupti.h") && exists(library)) {
      return {installation().source_root / "harness/inject",
              {"-Dtoolkit_headers=" + toolkit.headers.string(),
               "-Dcupti_headers=" + headers.string(), "-Dcupti_library=" + library.string()}};
    }
  }
  const auto package =
      fmt::format("nvidia-cuda-cupti{}=={}.*", is_named_by_major ? "-cu12" : "", release.text());
  throw tool_failed(fmt::format("timing a program needs CUPTI, which this toolkit lacks ({})",
                                toolkit.nvcc.string()),
                    "Install it with: " +
                        quoted_command({"python3", "-m", "pip", "install", "--no-deps", "--target",
                                        added, package}));
}

} // namespace

const Path& ProgramRunner::tracer() const {
  if (tracer_.empty()) {
    // Each toolkit has a folder, so that no audit rebuilds the library that another is using.
    const auto name = short_hash(toolkit_.root.string()).substr(0, 8);
    const MesonFolder folder(tracer_project(toolkit_), installation().cache / ("tracer-" + name));
    if (const auto failure = folder.build({})) {
      throw tool_failed("cannot build the library that records launches", *failure);
    }
    tracer_ = folder.path() / "libcallcost-trace.so";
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

ProgramRun ProgramRunner::run(const Path& binary, std::optional<double> patience_seconds) const {
  const TemporaryFolder scratch;
  const auto traces = scratch.path() / "traces";
  create_directory(traces);
  Process process{
      .arguments = command_.words,
      .environment = {{"CUDA_INJECTION64_PATH", tracer()}, {"CALLCOST_TRACE_FOLDER", traces}},
      .keeps_users_tmpdir = true};
  process.input = command_.input.empty() ? process.input : command_.input;
  if (patience_seconds) {
    process.silence_limit = std::chrono::duration<double>(*patience_seconds);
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
  ProgramRun run{finished.how_it_ended(), std::string(said.substr(said.rfind('\n') + 1))};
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
  } else if (run.kernels.empty() && !run.fault) {
    run.fault = "it launched no kernel, and " + run.ending;
  }
  if (run.fault) {
    scratch.require_room(); // A trace that did not fit is no fault of the program's.
  }
  return run;
}

} // namespace callcost
