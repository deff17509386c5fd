#include "cuda/driver.hpp"

#include "system/shared_library.hpp"

#include <fmt/core.h>

namespace callcost {

const Driver& driver() {
  static const Driver functions = [] {
    const SharedLibrary library(driver_library);
    Driver found;
// In two steps, so that a name is spelled after cuda.h has mapped it to its version.
#define CALLCOST_SPELLED(name) #name
#define CALLCOST_FIND(name) found.name = library.function<decltype(::name)>(CALLCOST_SPELLED(name));
    CALLCOST_DRIVER_FUNCTIONS(CALLCOST_FIND)
#undef CALLCOST_FIND
#undef CALLCOST_SPELLED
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
  check(driver().cuModuleLoadData(&module, cubin.data()), "load the cubin");
  return Module(module);
}

CUfunction function_in(const Module& module, const std::string& symbol) {
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, module.get(), symbol.c_str()), "find the kernel");
  return function;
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

} // namespace callcost
