#include "cupti_profiler.hpp"

#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <dlfcn.h>

#include <mutex>
#include <stdexcept>

namespace cupti_profiler {
namespace {

const char* remedy_for(CUptiResult result) {
  switch (result) {
  case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    return "The driver keeps the counters for administrators. Run as root, or in a container with "
           "--cap-add=SYS_ADMIN, or load the nvidia module with "
           "NVreg_RestrictProfilingToAdminUsers=0; see "
           "https://developer.nvidia.com/ERR_NVGPUCTRPERM";
  case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
    return "Ask the host's administrator to enable profiling for this virtual GPU.";
  case CUPTI_ERROR_HARDWARE_BUSY:
  case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    return "Stop the other profiler, or pause DCGM with: dcgmi profile --pause";
  default:
    return "Check that no other profiler or DCGM holds the counters, and that the toolkit supports "
           "profiling on this GPU and driver.";
  }
}

// The driver is found at run time, since the machine that builds this library may have none.
template <typename... Arguments> void call_driver(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw std::runtime_error("no NVIDIA driver is installed.");
  }
  if (const auto result = reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...);
      result != CUDA_SUCCESS) {
    throw std::runtime_error(std::string(name) + " gave error " + std::to_string(result) + ".");
  }
}

// CUPTI opens its NVPerf libraries by their bare names, and so finds none, or another toolkit's.
// Once those beside it are loaded, the names lead to them.
void load_nvperf() {
  Dl_info cupti{};
  if (dladdr(reinterpret_cast<void*>(&cuptiProfilerInitialize), &cupti) == 0) {
    return;
  }
  const std::string file = cupti.dli_fname;
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"}) {
    dlopen((file.substr(0, file.rfind('/') + 1) + name).c_str(), RTLD_LAZY);
  }
}

// The profiler is never stopped, since a tracer in the same process shares CUPTI's hooks.
CUptiResult start_profiler() {
  load_nvperf();
  CUpti_Profiler_Initialize_Params parameters{CUpti_Profiler_Initialize_Params_STRUCT_SIZE};
  return cuptiProfilerInitialize(&parameters);
}

void take_step(bool (*step)(void*), void* owner) {
  if (!step(owner)) {
    throw std::runtime_error("the launch failed.");
  }
  call_driver("cuCtxSynchronize");
}

} // namespace

void require(CUptiResult result, const char* function) {
  if (result != CUPTI_SUCCESS) {
    const char* text = "an unknown error";
    cuptiGetResultString(result, &text);
    throw std::runtime_error(std::string(function) + " gave " + text + ". " + remedy_for(result));
  }
}

Undo::~Undo() {
  // The first failure is the one to report, and a step that cannot be undone has no other remedy.
  try {
    step_();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
  }
}

CurrentContext current_context() {
  CUcontext context = nullptr;
  CUdevice device = 0;
  call_driver("cuCtxGetCurrent", &context);
  call_driver("cuCtxGetDevice", &device);
  static const CUptiResult started = start_profiler();
  require(started, "cuptiProfilerInitialize");
  const auto index = static_cast<std::uint32_t>(device);
  return {
      context, index,
      CALLCOST_CUPTI(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, .deviceIndex = index)
          .pChipName};
}

void restore(const CallcostLaunch& launch) { take_step(launch.restore, launch.owner); }

void run(const CallcostLaunch& launch) { take_step(launch.launch, launch.owner); }

const char* failure_of(const std::function<void()>& work) {
  thread_local std::string failure;
  static std::mutex collecting;
  const std::lock_guard lock(collecting);
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    failure = error.what();
    return failure.c_str();
  }
}

} // namespace cupti_profiler
