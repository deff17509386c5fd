// callcost-harness --devices | [--phases] JOB: measures, and draws no conclusions.
//
// It is a process of its own because a kernel that faults or hangs ruins its CUDA context for
// good. The harness then names the kernel and exits, and the program starts another for the rest.

#include "comparison_group.hpp"
#include "cpu/cpu_target.hpp"
#include "cuda/environment.hpp"
#include "cuda/gpu.hpp"
#include "cuda/gpu_target.hpp"
#include "events.hpp"
#include "phases/rounds.hpp"
#include "system/files.hpp"

#include <fmt/core.h>

#include <cstdio>

int main(int count, char** words) {
  using namespace callcost;
  drop_cuda_debugging_variables();
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.at(0) == "--devices") {
      fmt::print("{}", to_text(list_gpus()));
      return 0;
    }
    claim_standard_output();
    if (arguments[0] == "--phases") {
      run_phases(parse_phases_job(read_file(arguments.at(1))));
      return 0;
    }
    const auto job = parse_job(read_file(arguments[0]));
    const auto target = (job.settings.target == "cpu" ? cpu_target : gpu_target)(job.settings);
    for (const auto& comparison : job.comparisons) {
      run_comparison(*target, job.settings, comparison);
    }
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
  }
}
