#include "audit/builds/kinds.hpp"

namespace callcost {

void use_rdc(const AsBuilt& /*project*/, ModifiedBuild& modified) {
  for (auto& step : modified.target.steps) {
    if (step.kind == StepKind::cuda_compile) {
      std::erase_if(step.flags, [](const Flag& flag) { return flag.name == "rdc"; });
      step.flags.push_back(flag_of("-rdc=true"));
    }
  }
  // A device link that the project has already may not be given every object.
  drop_steps(modified.target,
             [](const BuildStep& step) { return step.kind == StepKind::device_link; });
  add_device_link(modified.target);
}

} // namespace callcost
