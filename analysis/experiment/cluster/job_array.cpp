#include "experiment/cluster/job_array.hpp"

#include "experiment/cluster/merging.hpp"
#include "experiment/cluster/slurm.hpp"
#include "experiment/document.hpp"
#include "experiment/result.hpp"
#include "model/names.hpp"
#include "report/text.hpp"
#include "system/build_folder.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/process.hpp"
#include "tools/meson_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <thread>

namespace callcost {
namespace {

using namespace std::chrono_literals;
using WallClock = std::chrono::steady_clock;

// Every job runs this script. The user's words reach it as arguments, which no shell reads again.
constexpr std::string_view task_script = R"(#!/bin/sh
count=$1 folder=$2
shift 2
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$count" \
  --json "$folder/shard-$SLURM_ARRAY_TASK_ID-of-$count.json"
)";

// How long Slurm's controller may fail to answer, as it does when it is busy or restarting.
constexpr auto longest_outage = 10min;
// NFS may hide a node's file from this machine for so long.
constexpr auto longest_file_delay = 60s;

std::optional<std::string> why_redo(const RunResult& result, bool is_timed) {
  if (result.interrupted) {
    return "it was cut short";
  }
  for (const auto& variant : result.variants) {
    if (variant.status == Status::failed && !variant.lost_call) {
      return fmt::format("{} failed: {:.300}", variant.name, variant.reason.value_or(""));
    }
  }
  const auto is_static = [](const Variant& variant) { return variant.status == Status::built; };
  if (is_timed && !result.variants.empty() && std::ranges::all_of(result.variants, is_static)) {
    return "nothing in it could be timed on its node";
  }
  return std::nullopt;
}

Path shard_file(const JobArray& array, int index, const std::string& extension) {
  return array.folder / (shard_name(index, array.count) + extension);
}

struct SavedShard {
  std::optional<RunResult> result;  // set if the file is of this run, even if it is incomplete
  std::optional<std::string> fault; // why the shard is to be done again
};

// The saved files alone decide which shards are done, since Slurm forgets finished tasks. A wrong
// answer or a lost call is not a fault, because another try would find the same.
SavedShard read_saved_shard(const JobArray& array, int index) {
  const Path file = shard_file(array, index, ".json");
  if (!exists(file)) {
    return {.fault = "it left no result"};
  }
  RunResult result;
  try {
    result = parse_run_result({read_file(file), file});
  } catch (const Error&) {
    return {.fault = "its result cannot be read"};
  }
  if (!result.shard || result.shard->index != index || result.shard->count != array.count) {
    return {.fault = "its file holds another result"};
  }
  if (const auto what = difference(result.shard->identity, array.identity)) {
    return {.fault = "its result differs from this run in " + *what};
  }
  auto fault = why_redo(result, array.is_timed);
  return {std::move(result), std::move(fault)};
}

// The name of a task's log, and its last lines.
std::string end_of_log(const JobArray& array, int index) {
  constexpr std::size_t most_lines = 3;
  const Path log = shard_file(array, index, ".log");
  if (!exists(log)) {
    return "It has no log: it never started, or its node does not see the build folder.";
  }
  std::deque<std::string> last;
  read_pieces(log, by_lines([&](std::string_view line) {
                last.push_back(fmt::format("\n  {:.300}", line));
                if (last.size() > most_lines) {
                  last.pop_front();
                }
              }));
  auto text = proximate(log).string() + (last.empty() ? " is empty." : " ends:");
  for (const auto& line : last) {
    text += line;
  }
  return text;
}

void pause_for(WallClock::duration length) {
  for (const auto end = WallClock::now() + length; WallClock::now() < end;) {
    std::this_thread::sleep_for(50ms);
    stop_if_interrupted();
  }
}

bool have_all_ended(const TaskStates& states) {
  return std::ranges::all_of(states, [](const auto& task) { return has_ended(task.second); });
}

std::string tally_of(const TaskStates& states) {
  std::map<std::string, int> counts;
  for (const auto& [task, state] : states) {
    ++counts[state];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, state));
  }
  return listed(parts);
}

class ArrayRun {
public:
  explicit ArrayRun(const JobArray& array)
      : array_(array), lock_(claim_build_folder(array.folder, MesonFolder::lock_name)) {}

  ExitCode run(const ResultOutput& output) {
    std::vector<std::string> read{script(), array_.folder / "job.txt",
                                  array_.folder / "request.txt"};
    for (int index = 1; index <= array_.count; ++index) {
      read.insert(read.end(),
                  {shard_file(array_, index, ".json"), shard_file(array_, index, ".log")});
    }
    output.check(read);
    output.check_own_copy(array_.folder / "merged.json");
    auto job = job_in_queue();
    job = job ? job : submit();
    if (job) {
      try {
        wait_for(*job);
      } catch (const Error& error) {
        throw Error(error.code(), error.what(),
                    fmt::format("Job {} goes on. The same command waits for it again, and `{}` "
                                "ends it.",
                                job->id, job->cancel_command()));
      }
    }
    return deliver(output, !job);
  }

private:
  [[nodiscard]] Path script() const { return array_.folder / "task.sh"; }

  // A text of everything that decides what the job does, to compare with a queued job's.
  [[nodiscard]] std::string request() const {
    auto text = fmt::format("{} shards\n{}\n{}\n", array_.count, quoted_command(array_.command),
                            quoted_command(array_.sbatch_options));
    for (const auto& [name, value] : array_.identity) {
      text += fmt::format("{}: {}\n", name, value);
    }
    return text;
  }

  [[nodiscard]] std::optional<SlurmJob> job_in_queue() const {
    const Path file = array_.folder / "job.txt";
    auto job = exists(file) ? SlurmJob::parse(read_file(file)) : std::nullopt;
    if (!job || have_all_ended(task_states(*job, script()))) {
      return std::nullopt;
    }
    if (read_file(array_.folder / "request.txt") != request()) {
      throw bad_input(fmt::format("job {}, with other sources or options, is still queued or "
                                  "running in {}",
                                  job->id, proximate(array_.folder).string()),
                      fmt::format("Wait for it, end it with `{}`, or give another --build-dir.",
                                  job->cancel_command()));
    }
    note(fmt::format("job {} is still queued or running; waiting for it", job->id));
    return job;
  }

  [[nodiscard]] std::optional<SlurmJob> submit() const {
    Submission submission{.options = array_.sbatch_options,
                          .log_prefix = array_.folder / "shard-",
                          .log_suffix = fmt::format("-of-{}.log", array_.count),
                          .script = {script(), std::to_string(array_.count), array_.folder}};
    std::map<std::string, std::vector<int>> by_fault;
    for (int index = 1; index <= array_.count; ++index) {
      if (const auto saved = read_saved_shard(array_, index); saved.fault) {
        submission.tasks.push_back(index);
        remove(shard_file(array_, index, ".log"));
        if (const Path earlier = shard_file(array_, index, ".json"); exists(earlier)) {
          by_fault[*saved.fault].push_back(index);
          // Set the old result aside, so that it is not taken for the new job's.
          rename(earlier, shard_file(array_, index, ".earlier.json"));
        }
      }
    }
    if (submission.tasks.empty()) {
      note(fmt::format("every shard was done before. To measure afresh, remove {}/",
                       proximate(array_.folder).string()));
      return std::nullopt;
    }
    for (const auto& [fault, indices] : by_fault) {
      note(fmt::format("redoing {}: {}", format_shards(indices), fault));
    }
    std::ranges::copy(array_.command, std::back_inserter(submission.script));
    write_file(script(), task_script);
    write_file(array_.folder / "request.txt", request());
    const auto answer = submit_array(submission);
    write_file(array_.folder / "job.txt", answer);
    auto job = SlurmJob::parse(answer);
    note(fmt::format("submitted {} of {} as job {}; logs go to {}/",
                     format_shards(submission.tasks), array_.count, job->id,
                     proximate(array_.folder).string()));
    return job;
  }

  void wait_for(const SlurmJob& job) {
    const auto started = WallClock::now();
    auto last_answered = started;
    std::string last_tally;
    for (bool has_job_ended = false; !has_job_ended;) {
      // Poll less often as the job goes on, since all the cluster's users share the controller.
      pause_for(std::clamp<WallClock::duration>((WallClock::now() - started) / 10, 500ms, 30s));
      try {
        const auto states = task_states(job, script());
        last_answered = WallClock::now();
        has_job_ended = have_all_ended(states);
        // Slurm forgets a task some minutes after its end.
        std::erase_if(states_, [&](const auto& task) {
          return states.contains(task.first) || !has_ended(task.second);
        });
        states_.insert(states.begin(), states.end());
      } catch (const Error& error) {
        if (interrupted() || WallClock::now() - last_answered > longest_outage) {
          throw;
        }
        progress(error.what());
      }
      if (const auto tally = tally_of(states_); !tally.empty() && tally != last_tally) {
        note(fmt::format("job {}: {}", job.id, last_tally = tally));
      }
    }
    wait_for_files();
  }

  void wait_for_files() const {
    const auto deadline = WallClock::now() + longest_file_delay;
    for (const auto& [index, state] : states_) {
      while (state == "COMPLETED" && !exists(shard_file(array_, index, ".json")) &&
             WallClock::now() < deadline) {
        pause_for(1s);
      }
    }
  }

  [[nodiscard]] ExitCode deliver(const ResultOutput& output, bool is_recorded) const {
    constexpr std::size_t most_described = 5;
    std::vector<ShardResult> results;
    std::vector<int> failed;
    std::string causes;
    for (int index = 1; index <= array_.count; ++index) {
      auto saved = read_saved_shard(array_, index);
      if (saved.fault && failed.size() < most_described) {
        causes += fmt::format("\nshard {}{}: {}. {}", index,
                              states_.contains(index) ? ", " + states_.at(index) : "", *saved.fault,
                              end_of_log(array_, index));
      }
      if (saved.fault) {
        failed.push_back(index);
      }
      if (saved.result) {
        results.push_back(
            {proximate(shard_file(array_, index, ".json")), std::move(*saved.result)});
      }
    }
    auto code = ExitCode::done;
    if (!results.empty()) {
      const auto merged = merge(results);
      const auto json = to_text(merged);
      write_file(array_.folder / "merged.json", json);
      output.deliver(json, render_text(run_document(merged, is_recorded)));
      note("this result is " + proximate(array_.folder / "merged.json").string());
      code = exit_code_of(merged);
    }
    if (!failed.empty()) {
      throw tool_failed(
          fmt::format("{} of {} failed{}", format_shards(failed), array_.count, causes),
          "Run the command again to redo only what failed. Its --sbatch options may change.");
    }
    return code;
  }

  const JobArray& array_;
  Descriptor lock_;
  TaskStates states_;
};

} // namespace

std::string shard_name(int index, int count) { return fmt::format("shard-{}-of-{}", index, count); }

ExitCode run_job_array(const JobArray& array, const ResultOutput& output) {
  const InterruptGuard guard;
  return ArrayRun(array).run(output);
}

} // namespace callcost
