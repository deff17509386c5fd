#pragma once

// The C interface of libcallcost-counters.so, which harness/cuda/counters.cpp loads.
//
// Each function works in the current context, and returns null, or the cause of its failure with
// the remedy. That text lasts until the thread's next call.

#include <cstddef>
#include <cstdint>

extern "C" {

// A launch that can be repeated. The library waits for the context after each of the two functions.
// One that returns false ends the collection.
struct CallcostLaunch {
  void* owner;
  bool (*restore)(void* owner);
  bool (*launch)(void* owner);
};

using CallcostTakeInstruction = void(void* owner, const char* function, std::uint32_t offset,
                                     std::uint64_t warps, std::uint64_t threads);

// Sets each of `values`, but for those whose metric the GPU does not have.
[[gnu::visibility("default")]] const char* callcost_read_counters(const CallcostLaunch* launch,
                                                                  const char* const* metrics,
                                                                  std::size_t count,
                                                                  double* values);

// Calls `take` for each instruction that was executed, in order of function and offset.
[[gnu::visibility("default")]] const char*
callcost_count_instructions(const CallcostLaunch* launch, CallcostTakeInstruction* take,
                            void* owner);
}
