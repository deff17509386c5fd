// callcost-harness --devices | JOB: measures, and draws no conclusions.
//
// It is a process of its own because a kernel that faults or hangs ruins its CUDA context for
// good. The harness then names the kernel and exits, and the program starts another for the rest.

#include "comparison_group.hpp"
#include "cpu/cpu_target.hpp"
#include "cuda/environment.hpp"
#include "cuda/gpu.hpp"
#include "cuda/gpu_target.hpp"
#include "events.hpp"
#include "system/files.hpp"

int main(int count, char** words) {
  using namespace callcost;
  drop_cuda_debugging_variables();
  claim_standard_output();
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.at(0) == "--devices") {
      emit(MessageKind::device, to_line(list_gpus()));
      return 0;
    }
    auto job = parse_job(read_file(arguments[0]));
    for (const auto& comparison : job.comparisons) {
      job.settings.needs_heap |= !comparison.group.setups.empty();
    }
    const auto target =
        (job.settings.target == VariantTarget::cpu ? cpu_target : gpu_target)(job.settings);
    for (const auto& comparison : job.comparisons) {
      run_comparison(*target, job.settings, comparison);
    }
    return 0;
  } catch (const std::exception& error) {
    emit(MessageKind::failed, error.what());
    return 1;
  }
}
