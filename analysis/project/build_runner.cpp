#include "project/build_runner.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "project/build_step.hpp"
#include "project/overlay.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/build_folder.hpp"
#include "system/console.hpp"
#include "system/environment.hpp"
#include "system/lto.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>

namespace callcost {
namespace {

constexpr const char* lock_name = "callcost-audit.lock";
constexpr const char* reads_name = "reads";

Words command_of(const BuildStep& step) {
  auto flags = step.flags;
  const bool archives = step.kind == StepKind::archive;
  std::erase_if(flags, [&](const Flag& flag) { return archives && !flag.is_input; });
  auto words = archives ? Words{"ar", "qcs", step.output} : Words{step.program};
  std::ranges::copy(words_of(flags), std::back_inserter(words));
  if (step.has("E") || step.has("M") || step.has("ptx") || step.has("cubin")) {
    words.push_back(step.source);
  } else if (!step.source.empty()) {
    words.insert(words.end(), {"-c", step.source});
  } else if (step.kind == StepKind::device_link) {
    words.emplace_back("-dlink");
  }
  if (!archives) {
    words.insert(words.end(), {"-o", step.output});
  }
  return words;
}

// The overlay does not see what a compile server or a statically linked tool reads.
bool lists_all_inputs(const BuildStep& step, const OverlaidRun& run) {
  return (step.source.empty() || run.read.contains(step.source) ||
          step.patched_files.contains(weakly_canonical(step.source))) &&
         std::ranges::all_of(step.flags, [&](const Flag& flag) {
           return !flag.is_input || run.read.contains(flag.value);
         });
}

// Waits for the clock that dates files, so that a file which the audit has just written is not
// taken for one that changed while it was read.
ChangeTime next_file_time() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  while (file_time_now() <= now) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return file_time_now();
}

std::string cause_of(const BuildStep& step, const Finished& finished, const Path& log) {
  const auto said = finished.errors + finished.output;
  auto cause = fmt::format("{} {}", step.program.filename().string(), finished.how_it_ended());
  for (std::string_view rest = said; !rest.empty();) {
    const auto line = scan::take_until(rest, '\n');
    if (scan::contains_any(line,
                           {"error:", "error #", "error  ", "fatal  ", "undefined reference",
                            "multiple definition", "cannot find", "No such file", ": not found"})) {
      cause = line;
      break;
    }
  }
  return fmt::format("{} (full log: {})", cause, proximate(log).string());
}

// A full disk or a killed compiler says nothing of the source, so such a failure is not cached.
bool is_repeatable(const Finished& finished) {
  return finished.succeeded() ||
         (finished.ending == Finished::Ending::exited && finished.status < 128 &&
          !scan::contains(finished.errors, "No space left") &&
          !scan::contains(finished.errors, "Killed") && !scan::contains(finished.errors, "signal"));
}

} // namespace

BuildRunner::BuildRunner(const Path& folder, Toolkit toolkit, std::size_t parallel_tasks)
    : folder_(weakly_canonical(absolute(folder))), toolkit_(std::move(toolkit)),
      parallel_tasks_(parallel_tasks) {
  lock_ = claim_build_folder(folder, lock_name);
  create_directories(folder_ / "known");
}

const Task& BuildRunner::add(BuildStep step, const std::string& label,
                             std::vector<const Task*> needs) {
  if (step.kind == StepKind::device_link && step.uses_lto() && lto_repair(toolkit_)) {
    step.program =
        lto_driver(toolkit_, folder_ / ("toolkit-" + short_hash(toolkit_.root.string())));
  }
  step.output = step.output.filename();
  auto identity =
      quoted_command(command_of(step)) + step.folder.string() + find_on_path(step.program).string();
  identity += "\n" + environment_variable("PATH");
  for (const auto& [name, value] : compiler_environment()) {
    identity += "\n" + value;
  }
  for (const auto& [name, value] : step.environment) {
    identity += "\n" + value;
  }
  for (const auto& [file, text] : step.patched_files) {
    identity += "\n" + file.string() + short_hash(text);
  }
  if (std::ranges::count(step.flags, flag_of("-arch=native")) > 0) {
    identity += architecture_;
  }
  const auto key = short_hash(identity + (step.is_timed_afresh ? "\nafresh" : ""));
  step.output = folder_ / label / key / step.output;
  const auto [entry, is_new] = tasks_.try_emplace(key, Task{std::move(step), std::move(needs)});
  auto& task = entry->second;
  if (is_new || std::exchange(task.is_unfinished, false)) {
    task.failure.reset();
    for (const auto* needed : task.needs) {
      task.level = std::max(task.level, needed->level + 1);
    }
    waiting_[task.level].push_back(&task);
  }
  return task;
}

bool BuildRunner::holds(Fingerprints& files, const Path& product) const {
  const std::lock_guard lock(fingerprinting_);
  return files.holds(fingerprints_beside(product));
}

void BuildRunner::record(const Path& product, const BuildInputs& inputs, ChangeTime started) const {
  const std::lock_guard lock(fingerprinting_);
  Fingerprints(folder_).record(fingerprints_beside(product), inputs, started);
}

// Links come after all the compiles, which would be wasted if a quick link were not let through.
std::optional<Moment> BuildRunner::deadline_of(const Task& task) const {
  return task.step.source.empty() && !task.step.uses_lto() ? std::nullopt : deadline_;
}

bool BuildRunner::is_out_of_time(Task& task) const {
  const auto deadline = deadline_of(task);
  task.is_unfinished = deadline && seconds_until(*deadline) <= 0;
  if (task.is_unfinished) {
    task.failure = "the time ran out";
  }
  return task.is_unfinished;
}

std::optional<std::set<Path>> BuildRunner::files_read_by(const Task& task) {
  const auto list = task.step.output.parent_path() / reads_name;
  if (task.failure || !exists(list)) {
    return std::nullopt;
  }
  std::set<Path> files;
  for (const Path file : split_words(read_file(list))) {
    files.insert(weakly_canonical(file));
  }
  return files;
}

void BuildRunner::run(Task& task, Fingerprints& files) {
  for (const auto* needed : task.needs) {
    if (needed->failure) {
      task.failure = needed->failure;
      task.is_unfinished = needed->is_unfinished;
      return;
    }
  }
  const auto own_folder = task.step.output.parent_path();
  const auto outcome = own_folder / "outcome";
  if (holds(files, outcome)) {
    const auto known = split_words(read_file(outcome));
    task.seconds = std::stod(known.at(0));
    task.failure = known.at(1).empty() ? std::nullopt : std::optional(known[1]);
    return;
  }
  if (is_out_of_time(task)) {
    return;
  }
  remove_all(own_folder);
  create_directories(own_folder);
  const auto command = command_of(task.step);
  const auto started = next_file_time();
  Process process{command, task.step.folder, environment_for(task.step)};
  // ccache may stand in for the host compiler. A hit would hide the headers, and the true time.
  process.environment["CCACHE_DISABLE"] = "1";
  process.deadline = deadline_of(task);
  if (const auto limit = task.step.limit_seconds) {
    process.deadline = std::min(seconds_from_now(*limit), process.deadline.value_or(Moment::max()));
  }
  const auto overlaid = run_overlaid(process, own_folder, task.step.patched_files);
  const auto& finished = overlaid.finished;
  if (finished.ending == Finished::Ending::interrupted) {
    throw Error(ExitCode::interrupted, "interrupted; the next run goes on from here", "");
  }
  if (finished.ending == Finished::Ending::timed_out) {
    if (!is_out_of_time(task)) {
      task.failure = fmt::format(
          "{} was stopped after {:.0f} s, which is its time limit",
          task.step.source.empty() ? "the link" : "the compile of " + task.step.source_name(),
          task.step.limit_seconds.value());
    }
    return;
  }
  write_file(own_folder / "log",
             quoted_command(command) + "\n" + finished.errors + finished.output);
  seconds_spent_ += task.seconds = finished.processor_seconds;
  task.failure = finished.succeeded()
                     ? std::nullopt
                     : std::optional(cause_of(task.step, finished, own_folder / "log"));
  if (is_repeatable(finished) && lists_all_inputs(task.step, overlaid)) {
    write_file(outcome, quoted_command({std::to_string(task.seconds), task.failure.value_or("")}));
    write_file(own_folder / reads_name,
               quoted_command({overlaid.read.begin(), overlaid.read.end()}));
    record(outcome,
           {.files = overlaid.read,
            .sought = overlaid.missed,
            .products = {task.step.output, outcome}},
           started);
  }
}

void BuildRunner::run_tasks() {
  std::size_t total = 0;
  std::ranges::for_each(waiting_, [&](const auto& level) { total += level.second.size(); });
  std::mutex console;
  std::size_t done = 0;
  for (const auto& level : std::exchange(waiting_, {})) {
    Fingerprints files(folder_); // anew for each level, whose inputs the last one has just made
    in_parallel(level.second.size(), [&](std::size_t index) {
      run(*level.second[index], files);
      const std::lock_guard lock(console);
      progress(fmt::format("building {} of {}", ++done, total));
    });
  }
}

void BuildRunner::in_parallel(std::size_t count,
                              const std::function<void(std::size_t)>& work) const {
  for_each_in_parallel(count, parallel_tasks_, work);
}

Path BuildRunner::write_source(const std::string& name, const std::string& text) const {
  const auto file = folder_ / "sources" / short_hash(text) / name;
  if (!exists(file)) {
    create_directories(file.parent_path());
    write_file(file, text);
  }
  return file;
}

std::string BuildRunner::cached(const Path& file, const std::string& topic,
                                const std::function<std::string()>& compute) const {
  const auto kept = folder_ / "known" / short_hash(absolute(file).string() + topic);
  if (Fingerprints files(folder_); holds(files, kept)) {
    return read_file(kept);
  }
  const auto started = next_file_time();
  auto computed = compute();
  stop_if_interrupted(); // An interrupted tool may have given only part of its answer.
  write_file(kept, computed);
  const auto readers = installation();
  record(kept,
         {.files = {absolute(file), std::filesystem::canonical("/proc/self/exe"), readers.cuobjdump,
                    readers.nvdisasm},
          .products = {kept}},
         started);
  return computed;
}

} // namespace callcost
