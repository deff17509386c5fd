#pragma once

// A client of Slurm's commands. It knows nothing of what the tasks do.

#include "system/files.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

struct SlurmJob {
  std::string id;
  std::string cluster; // empty for the usual one

  // From what `sbatch --parsable` printed; empty if that names no job.
  static std::optional<SlurmJob> parse(const std::string& text);
  // The command that cancels the job, for the user to type.
  [[nodiscard]] std::string cancel_command() const;
};

struct Submission {
  std::vector<int> tasks;
  std::vector<std::string> options; // the user's
  // Each task's log is the prefix, its number and the suffix.
  std::string log_prefix;
  std::string log_suffix;
  std::vector<std::string> script; // and its arguments
};

// Throws on a word that is no option, and on an option that callcost sets itself.
void check_sbatch_option(const std::string& option);

// Gives what sbatch printed.
std::string submit_array(const Submission& submission);

// Each task's state, as Slurm spells it: RUNNING, TIMEOUT and so on. PENDING may be followed by its
// reason.
using TaskStates = std::map<int, std::string>;

// Empty once Slurm has forgotten the job, or has given its number to another script's. Throws if
// Slurm does not answer.
TaskStates task_states(const SlurmJob& job, const Path& script);

bool has_ended(const std::string& state);

} // namespace callcost
