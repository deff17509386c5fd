// runtime-process KERNELS: launches on the first OpenCL GPU that has doubles, or else on any such
// device. Its handles last as long as the process.

#include "timing_loop/bridge.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <vector>

namespace callcost {
namespace {

constexpr std::size_t least_per_group = 4096;

void check(cl_int status, const char* doing) {
  if (status != CL_SUCCESS) {
    throw std::runtime_error(std::string("cannot ") + doing + ": OpenCL's error " +
                             std::to_string(status));
  }
}

template <typename Create, typename... Arguments>
auto make(const char* doing, Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* handle = create(arguments..., &status);
  check(status, doing);
  return handle;
}

template <typename Value> Value property(cl_device_id device, cl_device_info name) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
  check(clGetDeviceInfo(device, name, sizeof(Value), &value, nullptr), "describe the device");
  return value;
}

template <typename Value> void set_argument(cl_kernel kernel, cl_uint place, Value value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
  check(clSetKernelArg(kernel, place, sizeof(Value), static_cast<const void*>(&value)),
        "set an argument");
}

using Text = std::array<char, 1024>;

cl_device_id choose_device() {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (const cl_device_type type :
       {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (auto* platform : platforms) {
      cl_device_id device = nullptr;
      if (platform != nullptr &&
          clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS &&
          property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0) {
        return device;
      }
    }
  }
  throw Unavailable("no OpenCL platform has a device with doubles. Unless OCL_ICD_VENDORS hides "
                    "one, install apt's pocl-opencl-icd with: callcost runtimes --install pocl");
}

class OpenClBridge : public Bridge {
public:
  explicit OpenClBridge(const char* kernels) {
    std::ifstream file(kernels);
    std::getline(file, source_, '\0');
  }

  void open() override {
    device_ = choose_device();
    is_cpu_ = (property<cl_device_type>(device_, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    group_size_ = is_cpu_ ? 1 : 256;
    totals_.resize(std::size_t{4} * property<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS));
    context_ = make("create a context", clCreateContext, nullptr, 1U, &device_, nullptr, nullptr);
    queue_ = make("create a queue", clCreateCommandQueue, context_, device_, 0UL);
    const char* text = source_.c_str();
    auto* program =
        make("read the kernels", clCreateProgramWithSource, context_, 1U, &text, nullptr);
    const auto options = "-DGROUP_SIZE=" + std::to_string(group_size_);
    check(clBuildProgram(program, 1, &device_, options.c_str(), nullptr, nullptr),
          "compile the kernels");
    one_ = make("find a kernel", clCreateKernel, program, "one");
    sum_ = make("find a kernel", clCreateKernel, program, "sum");
    device_totals_ = allocate(totals_.size());
    set_argument(one_, 0, device_totals_);
    set_argument(sum_, 2, device_totals_);
  }

  [[nodiscard]] std::string runtime() const override {
    return std::string("OpenCL driver ") + property<Text>(device_, CL_DRIVER_VERSION).data();
  }

  [[nodiscard]] std::string device() const override {
    return property<Text>(device_, CL_DEVICE_NAME).data() + std::string(is_cpu_ ? ", a CPU" : "");
  }

  void prepare(Values values, std::int64_t) override {
    if (values.empty()) {
      const double zero = 0;
      write(device_totals_, {&zero, 1});
      check(clFinish(queue_), "clear the count");
    } else if (device_values_ == nullptr) {
      device_values_ = allocate(static_cast<std::size_t>(callcost_largest_size()));
      set_argument(sum_, 0, device_values_);
    }
  }

  double empty_calls(std::int64_t calls) override {
    for (; calls > 0; --calls) {
      launch(one_, 1, 1);
      check(clFinish(queue_), "run the kernel");
    }
    return 0;
  }

  double collect() override { return read_total(1); }

  double sum_calls(Values values, std::int64_t calls) override {
    const auto groups = std::clamp<std::size_t>(values.size() / least_per_group, 1, totals_.size());
    return add_up(calls, [&] {
      write(device_values_, values);
      set_argument(sum_, 1, cl_ulong{values.size()});
      launch(sum_, groups * group_size_, group_size_);
      return read_total(groups);
    });
  }

private:
  cl_mem allocate(std::size_t doubles) {
    return make("allocate a buffer", clCreateBuffer, context_, cl_mem_flags{CL_MEM_READ_WRITE},
                doubles * sizeof(double), nullptr);
  }

  void write(cl_mem buffer, Values values) {
    check(clEnqueueWriteBuffer(queue_, buffer, CL_FALSE, 0, values.size_bytes(), values.data(), 0,
                               nullptr, nullptr),
          "copy to the device");
  }

  void launch(cl_kernel kernel, std::size_t items, std::size_t group_size) {
    check(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &items, &group_size, 0, nullptr,
                                 nullptr),
          "launch the kernel");
  }

  double read_total(std::size_t groups) {
    check(clEnqueueReadBuffer(queue_, device_totals_, CL_TRUE, 0, groups * sizeof(double),
                              totals_.data(), 0, nullptr, nullptr),
          "copy from the device");
    return std::accumulate(totals_.data(), totals_.data() + groups, 0.0);
  }

  std::string source_;
  cl_device_id device_ = nullptr;
  bool is_cpu_ = false;
  std::size_t group_size_ = 1;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_kernel one_ = nullptr;
  cl_kernel sum_ = nullptr;
  cl_mem device_values_ = nullptr;
  cl_mem device_totals_ = nullptr;
  std::vector<double> totals_; // one for each group
};

} // namespace
} // namespace callcost

int main(int, char** arguments) {
  callcost::OpenClBridge bridge(arguments[1]);
  return callcost::run_timing_loop(bridge);
}
