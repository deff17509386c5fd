#include "cuda/driver.hpp"

#include "system/shared_library.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

std::optional<CudaRelease> release_of(const SharedLibrary& library) {
  int number = 0;
  if (library.function<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&number) !=
      CUDA_SUCCESS) {
    return std::nullopt;
  }
  return CudaRelease{number / 1000, number % 1000 / 10};
}

} // namespace

const Driver& driver() {
  static const Driver functions = [] {
    const SharedLibrary library(driver_library);
    Driver found{.release = release_of(library)};
    if (found.release && *found.release < oldest_cuda) {
      throw tool_failed(fmt::format("the NVIDIA driver is for CUDA {}, and callcost needs one for "
                                    "CUDA {} or later, which is version 525 or later",
                                    found.release->text(), oldest_cuda.text()),
                        "");
    }
// In two steps, so that a name is spelled after cuda.h has mapped it to its version.
#define CALLCOST_SPELLED(name) #name
#define CALLCOST_FIND(name) found.name = library.function<decltype(::name)>(CALLCOST_SPELLED(name));
    CALLCOST_DRIVER_FUNCTIONS(CALLCOST_FIND)
#undef CALLCOST_FIND
#undef CALLCOST_SPELLED
    // CUDA 13's cuda.h maps this name to the second version, which came with the driver of 12.8.
    using ElapsedTime = std::remove_pointer_t<decltype(found.elapsed_time)>;
    found.elapsed_time = library.optional_function<ElapsedTime>("cuEventElapsedTime_v2");
    if (found.elapsed_time == nullptr) {
      found.elapsed_time = library.function<ElapsedTime>("cuEventElapsedTime");
    }
    found.parameter_info =
        library.optional_function<std::remove_pointer_t<decltype(found.parameter_info)>>(
            "cuFuncGetParamInfo");
    return found;
  }();
  return functions;
}

std::string describe(CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver().cuGetErrorName(result, &name);
  driver().cuGetErrorString(result, &text);
  return name != nullptr && text != nullptr ? fmt::format("{} ({})", text, name)
                                            : fmt::format("error {}", static_cast<int>(result));
}

void check(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) {
    throw tool_failed(fmt::format("cannot {}: {}", doing, describe(result)), "");
  }
}

Module load_module(const std::string& cubin) {
  CUmodule module = nullptr;
  const CUresult loaded = driver().cuModuleLoadData(&module, cubin.data());
  // The driver has no error of its own for a cubin from a later toolkit.
  if ((loaded == CUDA_ERROR_INVALID_IMAGE || loaded == CUDA_ERROR_NO_BINARY_FOR_GPU) &&
      driver().release) {
    throw tool_failed(fmt::format("cannot load the cubin: {}", describe(loaded)),
                      fmt::format("The driver is for CUDA {}. If a later toolkit built the cubin, "
                                  "update the driver or build with an earlier toolkit.",
                                  driver().release->text()));
  }
  check(loaded, "load the cubin");
  return Module(module);
}

CUfunction function_in(const Module& module, const std::string& symbol) {
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, module.get(), symbol.c_str()), "find the kernel");
  return function;
}

GlobalVariable global_in(const Module& module, const std::string& symbol) {
  GlobalVariable variable;
  check(driver().cuModuleGetGlobal(&variable.address, &variable.size, module.get(), symbol.c_str()),
        "find a symbol");
  return variable;
}

std::vector<ParameterPlace> parameters_of(CUfunction function) {
  std::vector<ParameterPlace> all;
  for (ParameterPlace next;
       driver().parameter_info(function, all.size(), &next.offset, &next.size) == CUDA_SUCCESS;) {
    all.push_back(next);
  }
  return all;
}

TimerEvent make_event() {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "create an event");
  return TimerEvent(event);
}

DeviceMemory::DeviceMemory(std::size_t size) : size_(size) {
  CUdeviceptr address = 0;
  check(driver().cuMemAlloc(&address, size), "allocate GPU memory");
  address_.reset(new CUdeviceptr(address));
}

void DeviceMemory::Free::operator()(const CUdeviceptr* address) const {
  driver().cuMemFree(*address);
  delete address;
}

void DeviceMemory::fill(unsigned char byte) const {
  check(driver().cuMemsetD8(address(), byte, size_), "fill GPU memory");
}

void DeviceMemory::upload(const void* source, std::size_t size) const {
  check(driver().cuMemcpyHtoD(address(), source, size), "copy to the GPU");
}

void DeviceMemory::download(void* target, std::size_t size, std::size_t offset) const {
  check(driver().cuMemcpyDtoH(target, address() + offset, size), "copy from the GPU");
}

PinnedMemory::PinnedMemory(std::size_t size) {
  void* start = nullptr;
  check(driver().cuMemHostAlloc(&start, size, CU_MEMHOSTALLOC_DEVICEMAP), "pin memory");
  start_.reset(start);
  check(driver().cuMemHostGetDevicePointer(&device_address_, start, 0), "map pinned memory");
}

} // namespace callcost
