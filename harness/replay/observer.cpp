// The replay library's entry. It follows a user's program, and holds it still at each stop.

#include "events.hpp"
#include "replay/obstacle.hpp"
#include "replay/stop.hpp"
#include "system/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace callcost {
namespace {

thread_local bool makes_own_calls = false;
thread_local bool loads_own_modules = false;
thread_local int open_calls = 0; // of the driver, on this thread

// How often this process has launched a kernel that has stops, and which process it is to them.
struct LaunchCount {
  std::optional<std::size_t> process;
  std::size_t launches = 0;
};

// The runtime launches a CUkernel, whose module the driver loads only when it is first needed.
CUfunction loaded_function(CUfunction handle) {
  CUmodule module = nullptr;
  if (driver().cuFuncGetModule(&module, handle) != CUDA_SUCCESS) {
    check(driver().cuKernelGetFunction(&handle, reinterpret_cast<CUkernel>(handle)),
          "find the program's kernel");
  }
  return handle;
}

class Replayer final : public ProgramObserver {
public:
  Replayer(const Path& folder, std::uint64_t process_key)
      : folder_(folder), process_key_(process_key),
        job_(parse_replay_job(read_file(folder / replay_job_file))),
        gpu_lock_(open((folder / replay_job_file).c_str(), O_RDWR | O_CLOEXEC)) {
    for (const auto& stop : job_.stops) {
      counts_.try_emplace(stop.symbol);
    }
  }

  [[nodiscard]] bool is_own_thread() const override { return makes_own_calls; }

  void enter(const char* function) override {
    if (open_calls++ == 0) {
      const std::lock_guard pause(pause_);
      // Launches wait while another of the command's processes replays, or they would be timed too.
      if (std::string_view(function).find("Launch") != std::string_view::npos) {
        flock(gpu_lock_.number(), LOCK_SH);
        flock(gpu_lock_.number(), LOCK_UN);
      }
      ++threads_in_driver_;
    }
  }

  void leave(const char* function, bool has_succeeded) override {
    // The call that loaded this library ends without having begun.
    if (open_calls == 0) {
      return;
    }
    const std::lock_guard lock(mutex_);
    state_.called(function, has_succeeded);
    threads_in_driver_ -= --open_calls == 0 ? 1 : 0;
  }

  void allocated(std::uint64_t address, std::uint64_t bytes, AllocationKind kind,
                 CUcontext context) override {
    const std::lock_guard lock(mutex_);
    state_.allocated({address, bytes, kind, context});
  }

  void freed(std::uint64_t address, std::uint64_t bytes) override {
    const std::lock_guard lock(mutex_);
    state_.freed(address, bytes);
  }

  void context_destroyed(CUcontext context) override {
    const std::lock_guard lock(mutex_);
    state_.context_destroyed(context);
  }

  void module_loaded(const char* cubin, std::size_t bytes) override {
    // A build's module is loaded hundreds of times, and may hold code that the program's lacks.
    if (!loads_own_modules) {
      const std::lock_guard lock(mutex_);
      state_.module_loaded({cubin, bytes});
    }
  }

  void cache_configured(const void* handle, CUfunc_cache preference) override {
    const std::lock_guard lock(mutex_);
    cache_preferences_[handle] = preference;
  }

  void launching(const InterceptedLaunch& launch) override {
    const auto stops = stops_at(launch.symbol);
    if (stops.empty()) {
      return;
    }
    // Two threads may reach their stops at once, and neither must wait for the other's call to end.
    --threads_in_driver_;
    const std::lock_guard pause(pause_);
    flock(gpu_lock_.number(), LOCK_EX);
    for (const auto index : stops) {
      run_stop(index, launch);
    }
    flock(gpu_lock_.number(), LOCK_UN);
    ++threads_in_driver_;
  }

private:
  std::vector<std::size_t> stops_at(std::string_view symbol) {
    const std::lock_guard lock(mutex_);
    const auto found = counts_.find(symbol);
    if (found == counts_.end()) {
      return {};
    }
    auto& count = found->second;
    if (!count.process) {
      count.process = claim_process_number(std::distance(counts_.begin(), found));
    }
    std::vector<std::size_t> stops;
    for (std::size_t index = 0; index < job_.stops.size(); ++index) {
      const auto& stop = job_.stops[index];
      if (stop.launch == count.launches && stop.symbol == symbol && stop.process == count.process &&
          stop.process_key.value_or(process_key_) == process_key_) {
        stops.push_back(index);
      }
    }
    ++count.launches;
    return stops;
  }

  // Each process of one key that launches the kernel makes the first folder that no other has made.
  [[nodiscard]] std::size_t claim_process_number(std::ptrdiff_t kernel) const {
    std::size_t number = 0;
    for (std::error_code failure;
         !create_directory(folder_ / fmt::format("kernel-{}-{}-{}", kernel, process_key_, number),
                           failure) &&
         !failure;) {
      ++number;
    }
    return number;
  }

  // Queued work may itself be waiting for the launch that is held back, so the wait has a limit.
  void wait_until_idle() const {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::duration<double>(job_.drain_seconds);
    while (threads_in_driver_ > 0 && Clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    CUcontext context = nullptr;
    check(driver().cuCtxGetCurrent(&context), "find the program's context");
    std::packaged_task<CUresult()> drain([context] {
      makes_own_calls = true;
      driver().cuCtxSetCurrent(context);
      return driver().cuCtxSynchronize();
    });
    auto drained = drain.get_future();
    std::thread(std::move(drain)).detach();
    if (threads_in_driver_ > 0 || drained.wait_until(deadline) != std::future_status::ready) {
      throw Obstacle("the work that the program had queued did not finish without it");
    }
    check(drained.get(), "finish the program's queued work");
  }

  void require_no_obstacle() {
    const std::lock_guard lock(mutex_);
    if (const auto obstacle = state_.obstacle()) {
      throw Obstacle(*obstacle);
    }
  }

  void run_stop(std::size_t index, InterceptedLaunch launch) {
    const EventFile events(folder_ / stop_file(index));
    makes_own_calls = true;
    try {
      // Also before the wait, since to wait during a capture would spoil the graph.
      require_no_obstacle();
      wait_until_idle();
      const auto* handle = std::exchange(launch.handle, loaded_function(launch.handle));
      require_no_obstacle();
      loads_own_modules = true;
      emit({.kind = EventKind::started});
      std::unique_lock lock(mutex_);
      const auto allocations = state_.allocations();
      auto preference = cache_preferences_.find(launch.handle);
      preference =
          preference != cache_preferences_.end() ? preference : cache_preferences_.find(handle);
      const auto cache =
          preference != cache_preferences_.end() ? preference->second : CU_FUNC_CACHE_PREFER_NONE;
      lock.unlock();
      replay_launch(job_.stops[index], launch, cache, allocations);
      emit({.kind = EventKind::finished});
    } catch (const Obstacle& obstacle) {
      emit(MessageKind::unavailable, obstacle.what());
    } catch (const std::exception& error) {
      emit(MessageKind::unavailable, std::string("replay failed: ") + error.what());
    }
    makes_own_calls = loads_own_modules = false;
  }

  Path folder_;
  std::uint64_t process_key_;
  ReplayJob job_;
  Descriptor gpu_lock_;
  std::mutex pause_; // held during a stop, so that other threads wait before their next call
  std::atomic<int> threads_in_driver_ = 0;
  std::mutex mutex_; // guards the members below
  ProgramState state_;
  std::map<std::string, LaunchCount, std::less<>> counts_;
  std::map<const void*, CUfunc_cache> cache_preferences_;
};

} // namespace
} // namespace callcost

extern "C" __attribute__((visibility("default"))) callcost::ProgramObserver*
callcost_replay_observer(std::uint64_t process_key) {
  try {
    const char* folder = std::getenv(callcost::replay_folder_variable);
    // Never destroyed, since the driver is called while the program's statics go.
    return folder != nullptr ? new callcost::Replayer(folder, process_key) : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}
