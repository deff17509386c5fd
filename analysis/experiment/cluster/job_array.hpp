#pragma once

#include "experiment/cluster/shard.hpp"
#include "model/error.hpp"
#include "report/outputs.hpp"
#include "system/files.hpp"

namespace callcost {

struct JobArray {
  int count = 1;
  Identity identity;
  bool is_timed = true;
  std::vector<std::string> sbatch_options;
  Path folder;                      // for results and logs; the nodes must see it too
  std::vector<std::string> command; // all but --shard and --json
};

// As in "shard-2-of-8".
std::string shard_name(int index, int count);

// Submits the shards that have no good result yet, or finds the job that an earlier run left in the
// queue. Then it waits, and delivers the merge of all that there is.
ExitCode run_job_array(const JobArray& array, const ResultOutput& output);

} // namespace callcost
