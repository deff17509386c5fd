#pragma once

#include "model/cuda_release.hpp"

#include <cuda.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

// cuda.h maps these names to their current versions, such as cuMemAlloc_v2. Before CUDA 13 it
// leaves cuDeviceGetUuid at the first, which gives a MIG device the UUID of its whole GPU.
// Each must map to a name that the driver of CUDA 12.0 has, which tests/cli/test_drivers.py checks.
// clang-format off
#define CALLCOST_DRIVER_FUNCTIONS(EACH) \
  EACH(cuInit) EACH(cuGetErrorName) EACH(cuGetErrorString) EACH(cuDeviceGetCount) \
  EACH(cuDeviceGet) EACH(cuDeviceGetName) EACH(cuDeviceGetUuid_v2) EACH(cuDeviceGetAttribute) \
  EACH(cuDeviceTotalMem) EACH(cuDevicePrimaryCtxRetain) EACH(cuCtxSetCurrent) EACH(cuMemGetInfo) \
  EACH(cuMemAlloc) EACH(cuMemFree) EACH(cuMemHostAlloc) EACH(cuMemHostGetDevicePointer) \
  EACH(cuMemcpyHtoD) EACH(cuMemcpyDtoH) EACH(cuMemcpyDtoD) EACH(cuMemsetD8) \
  EACH(cuModuleLoadData) EACH(cuModuleUnload) EACH(cuModuleGetFunction) EACH(cuFuncGetAttribute) \
  EACH(cuFuncSetAttribute) EACH(cuLaunchKernel) EACH(cuStreamCreate) EACH(cuEventCreate) \
  EACH(cuEventDestroy) EACH(cuEventRecord) EACH(cuEventQuery) \
  EACH(cuCtxGetLimit) EACH(cuCtxSetLimit) EACH(cuModuleGetGlobal) EACH(cuMemFreeHost) \
  EACH(cuStreamDestroy) EACH(cuCtxGetCurrent) EACH(cuCtxGetDevice) EACH(cuCtxSynchronize) \
  EACH(cuMemcpy) EACH(cuPointerGetAttribute) EACH(cuMemGetAccess) EACH(cuFuncGetModule) \
  EACH(cuKernelGetFunction) EACH(cuFuncSetCacheConfig) EACH(cuLaunchKernelEx) \
  EACH(cuStreamCopyAttributes)
// clang-format on

// Reached at run time, so that the harness starts on a machine that has no driver.
struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name being declared
#define CALLCOST_DECLARE(name) decltype(&::name) name = nullptr;
  CALLCOST_DRIVER_FUNCTIONS(CALLCOST_DECLARE)
#undef CALLCOST_DECLARE
  CUresult (*elapsed_time)(float* milliseconds, CUevent start, CUevent end) = nullptr;
  std::optional<CudaRelease> release; // NVIDIA's stub library gives none
  // Null before CUDA 12.4.
  CUresult (*parameter_info)(CUfunction, std::size_t, std::size_t*, std::size_t*) = nullptr;
};

inline constexpr const char* driver_library = "libcuda.so.1";

// Throws if there is none, or it is too old.
const Driver& driver();

std::string describe(CUresult result);
// `doing` completes "cannot ...".
void check(CUresult result, const char* doing);

struct Unload {
  void operator()(CUmodule module) const { driver().cuModuleUnload(module); }
};
using Module = std::unique_ptr<CUmod_st, Unload>;
Module load_module(const std::string& cubin);
CUfunction function_in(const Module& module, const std::string& symbol);

struct GlobalVariable {
  CUdeviceptr address = 0;
  std::size_t size = 0;
};
GlobalVariable global_in(const Module& module, const std::string& symbol);

struct ParameterPlace {
  std::size_t offset = 0;
  std::size_t size = 0;

  bool operator==(const ParameterPlace&) const = default;
};
// The driver must have `parameter_info`.
std::vector<ParameterPlace> parameters_of(CUfunction function);

struct DestroyStream {
  void operator()(CUstream stream) const { driver().cuStreamDestroy(stream); }
};
using Stream = std::unique_ptr<CUstream_st, DestroyStream>;

struct DestroyEvent {
  void operator()(CUevent event) const { driver().cuEventDestroy(event); }
};
using TimerEvent = std::unique_ptr<CUevent_st, DestroyEvent>;
TimerEvent make_event();

class DeviceMemory {
public:
  DeviceMemory() = default;
  explicit DeviceMemory(std::size_t size);

  [[nodiscard]] CUdeviceptr address() const { return address_ ? *address_ : 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  void fill(unsigned char byte) const;
  void upload(const void* source, std::size_t size) const;
  void download(void* target, std::size_t size, std::size_t offset = 0) const;

private:
  struct Free {
    void operator()(const CUdeviceptr* address) const;
  };
  std::unique_ptr<CUdeviceptr, Free> address_;
  std::size_t size_ = 0;
};

// Host memory that kernels can read and write.
class PinnedMemory {
public:
  PinnedMemory() = default;
  explicit PinnedMemory(std::size_t size);

  [[nodiscard]] void* on_host() const { return start_.get(); }
  [[nodiscard]] CUdeviceptr device_address() const { return device_address_; }

private:
  struct Free {
    void operator()(void* start) const { driver().cuMemFreeHost(start); }
  };
  std::unique_ptr<void, Free> start_;
  CUdeviceptr device_address_ = 0;
};

} // namespace callcost
