#include "cli/audit/workshop.hpp"

#include "cli/build_folder.hpp"
#include "cli/console.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "read/build_step.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"
#include "system/lto.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <mutex>
#include <utility>

namespace callcost {
namespace {

namespace fs = std::filesystem;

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
    words.insert(words.end(), {"-MD", "-MF", beside(task, "depfile"), "-c", step.source});
  } else if (step.kind == StepKind::device_link) {
    words.emplace_back("-dlink");
  }
  if (step.kind != StepKind::archive) {
    words.insert(words.end(), {"-o", step.output});
  }
  return words;
}

std::vector<Path> files_read_by(const Task& task) {
  std::vector<Path> files;
  if (is_compile(task.step)) {
    files.push_back(task.step.source);
    for (const auto& file : prerequisites(read_file(beside(task, "depfile")))) {
      files.push_back(task.step.folder / file);
    }
  }
  for (const auto& flag : task.step.flags) {
    if (flag.name == Flag::input) {
      files.emplace_back(flag.value);
    }
  }
  return files;
}

std::string state_of(const Task& task) {
  auto stamps = stamp_of(task.step.output);
  for (const auto& file : files_read_by(task)) {
    stamps += stamp_of(file);
  }
  return short_hash(stamps);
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
// So is the program's link, which reads libraries that no command names by their files.
bool is_repeatable(const Task& task, const Finished& finished) {
  if (task.step.kind == StepKind::link) {
    return false;
  }
  return finished.succeeded() ||
         (finished.ending == Finished::Ending::exited && finished.status < 128 &&
          !scan::contains(finished.errors, "No space left") &&
          !scan::contains(finished.errors, "Killed") && !scan::contains(finished.errors, "signal"));
}

} // namespace

Workshop::Workshop(const Path& folder, Toolkit toolkit, std::size_t parallel_tasks)
    : folder_(weakly_canonical(absolute(folder))), toolkit_(std::move(toolkit)),
      parallel_tasks_(parallel_tasks) {
  lock_ = claim_build_folder(folder, lock_name);
  create_directories(folder_ / "known");
}

const Task& Workshop::add(BuildStep step, const std::string& label,
                          std::vector<const Task*> needs) {
  if (step.kind == StepKind::device_link && step.uses_lto() && lto_repair(toolkit_)) {
    step.program =
        lto_driver(toolkit_, folder_ / ("toolkit-" + short_hash(toolkit_.root.string())));
  }
  step.output = step.output.filename();
  auto identity = quoted_command(command_of({.step = step})) + step.folder.string() +
                  toolkit_.root.string() + toolkit_.version;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH"}) {
    identity += "\n" + environment_variable(name);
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

void Workshop::run(Task& task) const {
  for (const auto* needed : task.needs) {
    if (needed->failure) {
      task.failure = needed->failure;
      return;
    }
  }
  const auto record = beside(task, "record");
  const auto has_inputs = [&] { return !is_compile(task.step) || exists(beside(task, "depfile")); };
  if (const auto known = exists(record) && has_inputs() ? split_words(read_file(record)) : Words();
      known.size() == 3 && known[0] == state_of(task)) {
    task.is_from_cache = true;
    task.seconds = std::stod(known[1]);
    task.failure = known[2].empty() ? std::nullopt : std::optional(known[2]);
    return;
  }
  remove_all(record.parent_path());
  create_directories(record.parent_path());
  const auto command = command_of(task);
  const auto started = fs::file_time_type::clock::now();
  const auto finished = run_process({command, task.step.folder});
  if (finished.ending == Finished::Ending::interrupted) {
    throw Error(ExitCode::interrupted, "interrupted; the next audit goes on from here", "");
  }
  write_file(beside(task, "log"),
             quoted_command(command) + "\n" + finished.errors + finished.output);
  task.seconds = finished.processor_seconds;
  task.failure = finished.succeeded() ? std::nullopt : std::optional(cause_of(task, finished));
  // A file that was saved during the step may not be the one that it read.
  const auto is_settled = [&](const Path& file) {
    std::error_code absent;
    const auto time = last_write_time(file, absent);
    return !absent && (time < started || time > fs::file_time_type::clock::now());
  };
  if (has_inputs() && is_repeatable(task, finished) &&
      std::ranges::all_of(files_read_by(task), is_settled)) {
    write_file(record, quoted_command({state_of(task), std::to_string(task.seconds),
                                       task.failure.value_or("")}));
  }
}

void Workshop::run_tasks() {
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
    in_parallel(level.second.size(), [&](std::size_t index) {
      run(*level.second[index]);
      const std::lock_guard lock(console);
      progress(fmt::format("building {} of {}", ++done, total));
    });
  }
}

void Workshop::in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) const {
  for_each_in_parallel(count, parallel_tasks_, work);
}

Path Workshop::keep_source(const std::string& name, const std::string& text) const {
  const auto file = folder_ / "sources" / short_hash(text) / name;
  if (!exists(file)) {
    create_directories(file.parent_path());
    write_file(file, text);
  }
  return file;
}

std::string Workshop::remember(const Path& file, const std::string& topic,
                               const std::function<std::string()>& learn) const {
  const auto kept = folder_ / "known" / short_hash(file.string() + topic);
  const auto stamp = stamp_of(file) + stamp_of("/proc/self/exe") + "\n";
  if (const auto known = exists(kept) ? read_file(kept) : ""; known.starts_with(stamp)) {
    return known.substr(stamp.size());
  }
  auto learnt = learn();
  write_file(kept, stamp + learnt);
  return learnt;
}

double Workshop::seconds_spent() const {
  double seconds = 0;
  for (const auto& task : tasks_) {
    seconds += task.is_from_cache ? 0 : task.seconds;
  }
  return seconds;
}

} // namespace callcost
