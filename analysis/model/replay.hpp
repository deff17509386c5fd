#pragma once

// What the program asks of the replay library, which runs inside a user's process. The library
// answers with the harness's events, in one file for each stop.

#include "model/job.hpp"

namespace callcost {

// A `__device__` or `__constant__` variable of the module that the user's program launches from.
struct ModuleVariable {
  std::string symbol;
  std::string name; // demangled
  std::uint64_t size = 0;
  bool is_constant = false;
};

// One launch at which the program is stopped, and what is done there.
struct ReplayStop {
  std::string symbol; // of the kernel, in the user's program
  // Where several processes launch the kernel: the key that the trace gives this one, and its place
  // among those of that key, in the order of their first launch.
  std::optional<std::uint64_t> process_key;
  std::size_t process = 0;
  std::size_t launch = 0;           // among that process's launches of the kernel
  double traced_ns = 0;             // what the launch took when the program first ran
  JobSettings settings;             // the task is `time` or `count`
  std::size_t most_loads = 0;       // 0 leaves it to the scheduler
  bool counts_instructions = false; // for `count`, in place of the hardware counters
  bool polls = false; // the kernel has instructions with which it could wait for another's write
  bool is_careful = false;
  std::vector<ModuleVariable> variables;
  // The first has the program's own machine code. Each of `symbol_copies` names one of `variables`,
  // and a variable that could stand for several is listed once for each.
  std::vector<Candidate> candidates;
};

struct ReplayJob {
  double drain_seconds = 0; // how long a stop waits for the work that the program has queued
  std::vector<ReplayStop> stops;
};

// The variable that names the job's folder, and the files in it.
inline constexpr const char* replay_folder_variable = "CALLCOST_REPLAY_FOLDER";
inline constexpr const char* replay_job_file = "job.json";
inline std::string stop_file(std::size_t index) { return "stop-" + std::to_string(index); }

std::string to_text(const ReplayJob& job);
ReplayJob parse_replay_job(const std::string& text);

} // namespace callcost
