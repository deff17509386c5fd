#include "project/build_runner.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "project/build_step.hpp"
#include "project/discovery.hpp"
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

#include <mutex>
#include <thread>
#include <utility>

namespace callcost {
namespace {

constexpr const char* lock_name = "callcost-audit.lock";

Path beside(const Task& task, const char* name) { return task.step.output.parent_path() / name; }

bool is_compile(const BuildStep& step) { return !step.source.empty(); }

Words command_of(const Task& task) {
  const auto& step = task.step;
  Words words{step.program};
  if (step.kind == StepKind::archive) {
    words = {"ar", "qcs", step.output};
  }
  for (const auto& flag : step.flags) {
    if (step.kind != StepKind::archive || flag.name == Flag::input) {
      words.insert(words.end(), flag.words.begin(), flag.words.end());
    }
  }
  if (is_compile(step)) {
    words.insert(words.end(), {"-c", step.source});
  } else if (step.kind == StepKind::device_link) {
    words.emplace_back("-dlink");
  }
  if (step.kind != StepKind::archive) {
    words.insert(words.end(), {"-o", step.output});
  }
  return words;
}

// The overlay does not see what a compile server or a statically linked tool reads.
bool lists_all_inputs(const BuildStep& step, const OverlaidRun& run) {
  return (!is_compile(step) || run.read.contains(step.source)) &&
         std::ranges::all_of(step.flags, [&](const Flag& flag) {
           return flag.name != Flag::input || run.read.contains(flag.value);
         });
}

// Waits for the clock that dates files, so that one which the audit has just written is not taken
// for one that changed while it was read.
ChangeTime next_file_time() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  while (file_time_now() <= now) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return file_time_now();
}

std::string cause_of(const Task& task, const Finished& finished) {
  const auto said = finished.errors + finished.output;
  auto cause = fmt::format("{} {}", task.step.program.filename().string(), finished.how_it_ended());
  for (std::string_view rest = said; !rest.empty();) {
    const auto line = scan::take_until(rest, '\n');
    const auto has = [&](auto... words) { return (scan::contains(line, words) || ...); };
    if (has("error:", "error #", "error  ", "fatal  ", "undefined reference", "multiple definition",
            "cannot find", "No such file")) {
      cause = line;
      break;
    }
  }
  return fmt::format("{} (all of it: {})", cause, proximate(beside(task, "log")).string());
}

// A full disk or a killed compiler says nothing of the source, so it is tried again next time.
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
  auto identity = quoted_command(command_of({.step = step})) + step.folder.string() +
                  find_on_path(step.program).string();
  identity += "\n" + environment_variable("PATH");
  for (const auto& [name, value] : compiler_environment()) {
    identity += "\n" + value;
  }
  if (std::ranges::count(step.flags, flag_of("-arch=native")) > 0) {
    identity += architecture_;
  }
  const auto key = short_hash(identity);
  if (!by_key_.contains(key)) {
    step.output = folder_ / label / key / step.output;
    auto& task = tasks_.emplace_back(Task{std::move(step), std::move(needs)});
    for (const auto* needed : task.needs) {
      task.level = std::max(task.level, needed->level + 1);
    }
    by_key_[key] = &task;
  }
  return *by_key_[key];
}

bool BuildRunner::holds(Fingerprints& files, const Path& product) const {
  const std::lock_guard lock(fingerprinting_);
  return files.holds(fingerprints_beside(product));
}

void BuildRunner::record(const Path& product, const BuildInputs& inputs, ChangeTime started) const {
  const std::lock_guard lock(fingerprinting_);
  Fingerprints(folder_).record(fingerprints_beside(product), inputs, started);
}

void BuildRunner::run(Task& task, Fingerprints& files) const {
  for (const auto* needed : task.needs) {
    if (needed->failure) {
      task.failure = needed->failure;
      return;
    }
  }
  const auto outcome = beside(task, "outcome");
  if (holds(files, outcome)) {
    const auto known = split_words(read_file(outcome));
    task.is_from_cache = true;
    task.seconds = std::stod(known.at(0));
    task.failure = known.at(1).empty() ? std::nullopt : std::optional(known[1]);
    return;
  }
  remove_all(outcome.parent_path());
  create_directories(outcome.parent_path());
  const auto command = command_of(task);
  const auto started = next_file_time();
  Process process{command, task.step.folder};
  if (task.step.runs_nvcc()) {
    process.environment = without_inherited_flags();
  }
  // ccache may stand in for the host compiler. A hit would hide the headers, and the true time.
  process.environment["CCACHE_DISABLE"] = "1";
  const auto overlaid = run_overlaid(process, outcome.parent_path());
  const auto& finished = overlaid.finished;
  if (finished.ending == Finished::Ending::interrupted) {
    throw Error(ExitCode::interrupted, "interrupted; the next audit goes on from here", "");
  }
  write_file(beside(task, "log"),
             quoted_command(command) + "\n" + finished.errors + finished.output);
  task.seconds = finished.processor_seconds;
  task.failure = finished.succeeded() ? std::nullopt : std::optional(cause_of(task, finished));
  if (is_repeatable(finished) && lists_all_inputs(task.step, overlaid)) {
    write_file(outcome, quoted_command({std::to_string(task.seconds), task.failure.value_or("")}));
    record(outcome,
           {.files = overlaid.read,
            .sought = overlaid.missed,
            .products = {task.step.output, outcome}},
           started);
  }
}

void BuildRunner::run_tasks() {
  std::map<int, std::vector<Task*>> levels;
  std::size_t total = 0;
  for (auto& task : tasks_) {
    if (!std::exchange(task.is_scheduled, true)) {
      levels[task.level].push_back(&task);
      ++total;
    }
  }
  std::mutex console;
  std::size_t done = 0;
  for (const auto& level : levels) {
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
  stop_if_interrupted(); // A tool that was cut short may have told only a part.
  write_file(kept, computed);
  const auto readers = installation();
  record(kept,
         {.files = {absolute(file), std::filesystem::canonical("/proc/self/exe"), readers.cuobjdump,
                    readers.nvdisasm},
          .products = {kept}},
         started);
  return computed;
}

double BuildRunner::seconds_spent() const {
  double seconds = 0;
  for (const auto& task : tasks_) {
    seconds += task.is_from_cache ? 0 : task.seconds;
  }
  return seconds;
}

} // namespace callcost
