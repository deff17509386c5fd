#pragma once

#include "phases/result.hpp"
#include "system/files.hpp"
#include "verify/judge.hpp"

namespace callcost {

// A workload's inputs and what should come of them, both as the default experiment has them.
class WorkloadCheck {
public:
  // Writes the inputs to that file, so that no process has to make them again.
  WorkloadCheck(const PhasesWorkload& workload, const Path& input_file);

  [[nodiscard]] Judgement judge_output(const Path& output_file) const;

private:
  PhasesWorkload workload_;
  Argument output_;
  std::vector<std::uint64_t> indices_;
  std::vector<Number> expected_;
};

} // namespace callcost
