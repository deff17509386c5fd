// runtime-process launch|queued|graph CUBIN: launches on the GPU that $CALLCOST_DEVICE numbers,
// through the driver's API. Its handles last as long as the process.

#include "../../cuda/environment.hpp"
#include "timing_loop/bridge.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <string_view>

// The driver is opened at run time, as CUDA's runtime does, so that it counts in the first call.
// cuda.h maps a name to its current version before it is spelled.
#define CALLCOST_SPELLED(name) #name
#define CALLCOST_DRIVER(name)                                                                      \
  [] {                                                                                             \
    static auto* const function =                                                                  \
        reinterpret_cast<decltype(&(name))>(find_symbol("libcuda.so.1", CALLCOST_SPELLED(name)));  \
    return function;                                                                               \
  }()
#define CALLCOST_CUDA(name, ...) check(CALLCOST_DRIVER(name)(__VA_ARGS__), #name)

namespace callcost {
namespace {

constexpr unsigned block_size = 256;
constexpr std::size_t least_per_block = 2048;
constexpr std::size_t most_blocks = 512;

void check(CUresult result, const char* called) {
  if (result != CUDA_SUCCESS) {
    const char* text = "an unknown error";
    CALLCOST_DRIVER(cuGetErrorString)(result, &text);
    throw std::runtime_error(std::string(called) + " failed: " + (text != nullptr ? text : ""));
  }
}

class CudaBridge : public Bridge {
public:
  CudaBridge(std::string_view way, const char* cubin)
      : waits_each_time_(way == "launch"), replays_(way == "graph"), cubin_(cubin) {}

  void open() override {
    const char* ordinal = std::getenv("CALLCOST_DEVICE");
    drop_cuda_debugging_variables();
    CALLCOST_CUDA(cuInit, 0);
    CALLCOST_CUDA(cuDeviceGet, &device_, ordinal != nullptr ? std::stoi(ordinal) : 0);
    CUcontext context = nullptr;
    CALLCOST_CUDA(cuDevicePrimaryCtxRetain, &context, device_);
    CALLCOST_CUDA(cuCtxSetCurrent, context);
    CUmodule module = nullptr;
    CALLCOST_CUDA(cuModuleLoad, &module, cubin_);
    CALLCOST_CUDA(cuModuleGetFunction, &one_, module, "one");
    CALLCOST_CUDA(cuModuleGetFunction, &sum_, module, "sum");
    CALLCOST_CUDA(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
    CALLCOST_CUDA(cuMemAlloc, &device_total_, sizeof(double));
  }

  [[nodiscard]] std::string runtime() const override {
    int version = 0;
    CALLCOST_CUDA(cuDriverGetVersion, &version);
    return "the driver's API of CUDA " + std::to_string(version / 1000) + "." +
           std::to_string(version % 1000 / 10);
  }

  [[nodiscard]] std::string device() const override {
    std::array<char, 256> name{};
    CALLCOST_CUDA(cuDeviceGetName, name.data(), name.size(), device_);
    return name.data();
  }

  void prepare(Values values, std::int64_t calls) override {
    if (!values.empty() && total_ == nullptr) {
      CALLCOST_CUDA(cuMemAlloc, &device_values_,
                    static_cast<std::size_t>(callcost_largest_size()) * sizeof(double));
      // The result is pinned: a copy to pageable memory would wait, and nothing would be queued.
      CALLCOST_CUDA(cuMemAllocHost, reinterpret_cast<void**>(&total_), sizeof(double));
    }
    if (replays_) {
      auto& graph = graphs_[{values.size(), calls}];
      graph_ = graph = graph != nullptr ? graph : capture(values, calls);
    }
    CALLCOST_CUDA(cuMemsetD8Async, device_total_, 0, sizeof(double), stream_);
    wait();
  }

  double empty_calls(std::int64_t calls) override {
    run({}, calls);
    return 0;
  }

  double collect() override {
    double count = 0;
    CALLCOST_CUDA(cuMemcpyDtoH, &count, device_total_, sizeof count);
    return count;
  }

  double sum_calls(Values values, std::int64_t calls) override {
    run(values, calls);
    return *total_;
  }

private:
  void wait() { CALLCOST_CUDA(cuStreamSynchronize, stream_); }

  void enqueue(Values values) {
    unsigned long long size = values.size();
    std::array<void*, 3> arguments{&device_total_, &device_values_, &size};
    if (values.empty()) {
      CALLCOST_CUDA(cuLaunchKernel, one_, 1, 1, 1, 1, 1, 1, 0, stream_, arguments.data(), nullptr);
      return;
    }
    const auto blocks = std::clamp<std::size_t>(size / least_per_block, 1, most_blocks);
    CALLCOST_CUDA(cuMemcpyHtoDAsync, device_values_, values.data(), values.size_bytes(), stream_);
    CALLCOST_CUDA(cuLaunchKernel, sum_, static_cast<unsigned>(blocks), 1, 1, block_size, 1, 1, 0,
                  stream_, arguments.data(), nullptr);
    CALLCOST_CUDA(cuMemcpyDtoHAsync, total_, device_total_, sizeof(double), stream_);
  }

  CUgraphExec capture(Values values, std::int64_t calls) {
    CALLCOST_CUDA(cuStreamBeginCapture, stream_, CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (; calls > 0; --calls) {
      enqueue(values);
    }
    CUgraph graph = nullptr;
    CALLCOST_CUDA(cuStreamEndCapture, stream_, &graph);
    CUgraphExec executable = nullptr;
    CALLCOST_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0);
    CALLCOST_CUDA(cuGraphUpload, executable, stream_);
    return executable;
  }

  void run(Values values, std::int64_t calls) {
    if (replays_) {
      CALLCOST_CUDA(cuGraphLaunch, graph_, stream_);
      wait();
      return;
    }
    for (; calls > 0; --calls) {
      enqueue(values);
      if (waits_each_time_ || calls == 1) {
        wait();
      }
    }
  }

  bool waits_each_time_;
  bool replays_;
  const char* cubin_;
  CUdevice device_ = 0;
  CUfunction one_ = nullptr;
  CUfunction sum_ = nullptr;
  CUstream stream_ = nullptr;
  CUdeviceptr device_values_ = 0;
  CUdeviceptr device_total_ = 0;
  double* total_ = nullptr;
  std::map<std::pair<std::size_t, std::int64_t>, CUgraphExec> graphs_; // by size and calls
  CUgraphExec graph_ = nullptr;
};

} // namespace
} // namespace callcost

int main(int, char** arguments) {
  callcost::CudaBridge bridge(arguments[1], arguments[2]);
  return callcost::run_timing_loop(bridge);
}
