// Stands in for libcallcost-counters.so. It takes two passes, and lacks the second metric.

#include "inject/counters_interface.hpp"

namespace {

bool run_pass(const CallcostLaunch& launch) {
  return launch.restore(launch.owner) && launch.launch(launch.owner);
}

} // namespace

const char* callcost_read_counters(const CallcostLaunch* launch, const char* const* /*metrics*/,
                                   std::size_t count, double* values) {
  for (int pass = 0; pass < 2; ++pass) {
    if (!run_pass(*launch)) {
      return "the launch failed.";
    }
  }
  for (std::size_t index = 0; index < count; ++index) {
    values[index] = index == 1 ? values[index] : 50;
  }
  return nullptr;
}

const char* callcost_count_instructions(const CallcostLaunch* launch, CallcostTakeInstruction* take,
                                        void* owner) {
  if (!run_pass(*launch)) {
    return "the launch failed.";
  }
  take(owner, "kernel", 0x20, 4, 100);
  return nullptr;
}
