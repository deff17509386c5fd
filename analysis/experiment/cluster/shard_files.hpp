#pragma once

// What the tasks of a job array leave behind. It alone decides what is done, since Slurm forgets.

#include "experiment/cluster/job_array.hpp"
#include "experiment/result.hpp"

namespace callcost {

// As in "shard-2-of-8".
std::string shard_name(int index, int count);

Path shard_file(const JobArray& array, int index, const std::string& extension);

struct SavedShard {
  std::optional<RunResult> result;  // if it is of this run, whole or not
  std::optional<std::string> fault; // why the shard is to be done again
};

// A wrong answer and a lost call are findings, and no fault: another try would find the same.
SavedShard read_saved_shard(const JobArray& array, int index);

// The log's name and its last lines.
std::string end_of_log(const JobArray& array, int index);

} // namespace callcost
