#pragma once

// How the injected library tells the replay library what a user's program does. The first is built
// against the user's CUPTI and the second with callcost, so only plain types pass between them.

#include <cuda.h>

#include <cstddef>
#include <cstdint>

namespace callcost {

enum class AllocationKind {
  plain,  // cuMemAlloc; it belongs to a context
  pooled, // cuMemAllocAsync
  mapped, // cuMemMap
  pinned, // host memory that kernels can reach
};

struct InterceptedLaunch {
  const char* symbol;
  CUfunction handle; // may be a CUkernel
  CUlaunchConfig config;
  void** parameters;
  void** extra;
};

// Any of the program's threads may call these.
class ProgramObserver {
public:
  // Whether this thread's calls of the driver are the observer's own, and not to be reported.
  [[nodiscard]] virtual bool is_own_thread() const = 0;

  // These two bracket each call of the driver. `enter` waits while a replay is under way.
  virtual void enter(const char* function) = 0;
  virtual void leave(const char* function, bool has_succeeded) = 0;

  virtual void allocated(std::uint64_t address, std::uint64_t bytes, AllocationKind kind,
                         CUcontext context) = 0;
  // `bytes` is 0 for one whole allocation.
  virtual void freed(std::uint64_t address, std::uint64_t bytes) = 0;
  virtual void context_destroyed(CUcontext context) = 0;
  virtual void module_loaded(const char* cubin, std::size_t bytes) = 0;
  virtual void cache_configured(const void* handle, CUfunc_cache preference) = 0;
  // Comes after `enter`, and before the driver sees the launch.
  virtual void launching(const InterceptedLaunch& launch) = 0;

protected:
  ~ProgramObserver() = default;
};

// Subscribes the observer to the driver's calls. It is defined in driver_calls.cpp.
bool forward_driver_calls(ProgramObserver& observer);

} // namespace callcost

// The replay library's one export. Null if it cannot read its job.
extern "C" callcost::ProgramObserver* callcost_replay_observer(std::uint64_t process_key);
