#pragma once

#include "experiment/cluster/identity.hpp"
#include "model/error.hpp"
#include "model/job.hpp"
#include "report/outputs.hpp"

namespace callcost {

// What `callcost run` was asked to do, once its options have been checked.
struct RunRequest {
  Path experiment;
  std::vector<std::string> patterns;
  std::vector<std::string> architectures;
  std::vector<std::string> compilers;
  std::string target;   // empty for CUDA, and the CPU too if there is no GPU
  std::string profiled; // the one variant to launch for a profiler
  std::string build_folder;
  bool lists = false;
  bool explains = false;
  bool is_static = false;
  JobSettings job;
  std::optional<Device> device;
  std::string absence; // why there is no device
  std::optional<Shard> shard;
  std::optional<std::int64_t> slurm_tasks;
  std::vector<std::string> sbatch_options;
  GivenOptions given;
};

// Builds, verifies and times the chosen variants, here or through Slurm, and delivers the result.
ExitCode run_experiment(const RunRequest& request, const ResultOutput& output);

} // namespace callcost
