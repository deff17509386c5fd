#pragma once

// What the range profiler and the SASS metrics share: CUPTI's start, its errors, and the context.

#include "counters_interface.hpp"

#include <cuda.h>
#include <cupti_result.h>

#include <cstdint>
#include <functional>
#include <string>

namespace cupti_profiler {

// Throws the cause and the remedy, unless the result is success.
void require(CUptiResult result, const char* function);

// Calls one of CUPTI's functions with its parameters, and returns them with the outputs filled in.
// NOLINTNEXTLINE(bugprone-macro-parentheses): they are a type and its designated initialisers
#define CALLCOST_CUPTI(function, Parameters, ...)                                                  \
  cupti_profiler::called(function, #function,                                                      \
                         Parameters{.structSize = Parameters##_STRUCT_SIZE, __VA_ARGS__})

template <typename Parameters>
Parameters called(CUptiResult (*function)(Parameters*), const char* name, Parameters parameters) {
  require(function(&parameters), name);
  return parameters;
}

// Undoes a step when its scope ends, so that a failure too leaves the context as it was.
class Undo {
public:
  explicit Undo(std::function<void()> step) : step_(std::move(step)) {}
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo();

private:
  std::function<void()> step_;
};

struct CurrentContext {
  CUcontext context = nullptr;
  std::uint32_t device = 0;
  std::string chip;
};

// Starts CUPTI's profiler, if that has not been done.
CurrentContext current_context();

// Each waits for the context, and throws if the step or a kernel failed.
void restore(const CallcostLaunch& launch);
void run(const CallcostLaunch& launch);

// For the C interface: does one thread's `work` at a time, and gives null or what it threw.
const char* failure_of(const std::function<void()>& work);

} // namespace cupti_profiler
