#include "experiment/cluster/slurm.hpp"

#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

namespace callcost {
namespace {

// As in --array=%4: at most four tasks at a time.
constexpr std::string_view throttle_prefix = "--array=%";

// In a log's name, % starts a pattern.
std::string as_literal(const std::string& path) {
  if (path.find_first_of("\\\n") != std::string::npos) {
    throw bad_input("Slurm cannot name a log " + path,
                    "Give --build-dir a path with no backslash and no line break.");
  }
  std::string literal;
  for (const char letter : path) {
    literal.append(letter == '%' ? 2 : 1, letter);
  }
  return literal;
}

// Tasks are given as ranges, since Slurm limits the length of --array.
std::string array_of(const std::vector<int>& tasks) {
  std::string ranges;
  for (auto first = tasks.begin(); first != tasks.end();) {
    auto last = std::adjacent_find(first, tasks.end(), [](int a, int b) { return b != a + 1; });
    last -= last == tasks.end() ? 1 : 0;
    ranges += fmt::format("{}{}-{}", ranges.empty() ? "" : ",", *first, *last);
    first = last + 1;
  }
  return ranges;
}

} // namespace

std::optional<SlurmJob> SlurmJob::parse(const std::string& text) {
  std::optional<SlurmJob> job;
  std::istringstream lines(text);
  // A site's wrapper may print lines of its own.
  for (std::string line; std::getline(lines, line);) {
    const auto end = std::min(line.find(';'), line.size());
    if (end > 0 && line.find_first_not_of("0123456789") >= end) {
      job = {line.substr(0, end), line.substr(std::min(end + 1, line.size()))};
    }
  }
  return job;
}

std::string SlurmJob::cancel_command() const {
  return fmt::format("scancel {}{}", cluster.empty() ? "" : "--clusters=" + cluster + " ", id);
}

void check_sbatch_option(const std::string& option) {
  if (!option.starts_with('-') || option == "-" || option == "--") {
    throw bad_input(fmt::format("--sbatch {:.80} is not an option", option),
                    "Give each option and its value as one word: --sbatch=--partition=gpu.");
  }
  constexpr auto taken = std::to_array<std::string_view>(
      {"-a", "--array", "-D", "--chdir", "-e", "--error", "-o", "--output", "-Q", "--quiet", "-W",
       "--wait", "--test-only", "--wrap"});
  const auto name = option.substr(0, option.starts_with("--") ? option.find('=') : 2);
  if (std::ranges::count(taken, name) > 0 && !option.starts_with(throttle_prefix)) {
    throw bad_input(
        fmt::format("callcost sets the array, its folder and its logs, and waits for it, "
                    "so sbatch cannot be given {}",
                    name),
        "Leave it out. To run at most 4 shards at a time, give --sbatch=--array=%4.");
  }
}

std::string submit_array(const Submission& submission) {
  std::vector<std::string> command{"sbatch", "--job-name=callcost"};
  std::string throttle;
  for (const auto& option : submission.options) {
    if (option.starts_with(throttle_prefix)) {
      throttle = option.substr(option.find('%'));
    } else {
      command.push_back(option);
    }
  }
  const auto log = as_literal(submission.log_prefix) + "%a" + as_literal(submission.log_suffix);
  command.insert(command.end(), {"--parsable", "--array=" + array_of(submission.tasks) + throttle,
                                 "--output=" + log, "--error=" + log, "--open-mode=truncate"});
  command.insert(command.end(), submission.script.begin(), submission.script.end());
  const auto finished = run_process({.arguments = command, .keeps_users_tmpdir = true});
  // sbatch runs to its end even after Ctrl-C, since a job that exists must be remembered.
  if (SlurmJob::parse(finished.output)) {
    if (!finished.errors.empty()) {
      note(finished.errors);
    }
    return finished.output;
  }
  stop_if_interrupted();
  throw tool_failed(
      fmt::format("sbatch {}, and queued nothing:\n{}", finished.how_it_ended(),
                  finished.errors.substr(0, finished.errors.rfind('\n'))),
      "Change the --sbatch options. Each is one word, as in --sbatch=--partition=gpu.");
}

TaskStates task_states(const SlurmJob& job, const Path& script) {
  // A user's standing filters would hide the job, which would then pass for ended.
  for (const char* filter : {"SQUEUE_ACCOUNT", "SQUEUE_LICENSES", "SQUEUE_NAMES",
                             "SQUEUE_PARTITION", "SQUEUE_QOS", "SQUEUE_USERS"}) {
    unsetenv(filter);
  }
  std::vector<std::string> command{
      "squeue",           "--noheader",          "--all", "--array", "--states=all",
      "--jobs=" + job.id, "--format=%K %T %r %o"};
  if (!job.cluster.empty()) {
    command.push_back("--clusters=" + job.cluster);
  }
  const auto finished = run_process({command});
  stop_if_interrupted();
  if (!finished.succeeded() && finished.errors.find("Invalid job id") == std::string::npos) {
    throw tool_failed("squeue " + finished.how_it_ended(), finished.errors);
  }
  TaskStates states;
  std::istringstream lines(finished.output);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    int task = 0;
    std::string state;
    std::string reason;
    if (words >> task >> state >> reason && line.find(script.string()) != std::string::npos) {
      // Some reasons, such as PartitionConfig, mean that it will never start.
      states[task] = state == "PENDING" && reason != "None" ? state + " for " + reason : state;
    }
  }
  return states;
}

bool has_ended(const std::string& state) {
  constexpr auto endings =
      std::to_array<std::string_view>({"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED",
                                       "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"});
  return std::ranges::count(endings, state) > 0;
}

} // namespace callcost
