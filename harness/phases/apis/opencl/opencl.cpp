// OpenCL 1.2, which every platform has, with its kernel compiled from source at set-up.

#include "../program.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

namespace {

// What makes the shared text OpenCL C.
constexpr const char* prelude = "#define FUNCTION\n"
                                "typedef struct Triple Triple;\n"
                                "typedef struct Pair Pair;\n";

void check(cl_int status, const char* step) {
  if (status != CL_SUCCESS) {
    throw std::runtime_error(std::string("cannot ") + step + ": OpenCL error " +
                             std::to_string(status));
  }
}

// `ask` is one of the clGet...Info functions, which all end in the same three arguments.
template <typename Ask, typename... Subject> std::string text_of(Ask ask, Subject... subject) {
  std::size_t size = 0;
  check(ask(subject..., 0, nullptr, &size), "ask OpenCL");
  std::vector<char> text(size + 1);
  check(ask(subject..., size, text.data(), nullptr), "ask OpenCL");
  return text.data();
}

// Having no platform, or a platform with no device, is an error to OpenCL and an empty list here.
template <typename Handle, typename List, typename... Subject>
std::vector<Handle> handles_of(List list, Subject... subject) {
  cl_uint count = 0;
  const cl_int status = list(subject..., 0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || status == CL_DEVICE_NOT_FOUND) {
    return {};
  }
  check(status, "list the platforms and devices");
  std::vector<Handle> handles(count);
  check(list(subject..., count, handles.data(), nullptr), "list the platforms and devices");
  return handles;
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  return handles_of<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
}

FoundDevice describe(cl_platform_id platform, cl_device_id device) {
  cl_device_type type = 0;
  check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr), "ask OpenCL");
  FoundDevice found;
  found.platform = text_of(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  found.kind = (type & CL_DEVICE_TYPE_CPU) != 0   ? "cpu"
               : (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu"
                                                  : "other";
  found.name = text_of(clGetDeviceInfo, device, CL_DEVICE_NAME);
  found.driver = text_of(clGetDeviceInfo, device, CL_DRIVER_VERSION);
  // The UUID is an extension: where the query fails, the zeros stay.
  clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, found.uuid.size(), found.uuid.data(), nullptr);
  return found;
}

class OpenCl : public Api {
public:
  explicit OpenCl(const Task& task)
      : task_(task), source_(prelude + read_whole("arithmetic.hpp") + read_whole("kernels.cl")) {}

  std::vector<FoundDevice> devices() override {
    std::vector<FoundDevice> found;
    for (auto* platform : handles_of<cl_platform_id>(clGetPlatformIDs)) {
      for (auto* device : devices_of(platform)) {
        found.push_back(describe(platform, device));
      }
    }
    return found;
  }

  void setup() override {
    cl_device_id device = chosen_device();
    cl_int status = CL_SUCCESS;
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "create a context");
    queue_ = clCreateCommandQueue(context_, device, 0, &status);
    check(status, "create a queue");
    build_kernel(device);
    input_ = cleared_buffer(0, CL_MEM_READ_ONLY, task_.input_bytes);
    output_ = cleared_buffer(1, CL_MEM_WRITE_ONLY, task_.output_bytes);
    launch(rehearsal_blocks(task_), 0);
  }

  void copy_in() override {
    check(clEnqueueWriteBuffer(queue_, input_, CL_FALSE, 0, task_.input_bytes, task_.input, 0,
                               nullptr, nullptr),
          "copy the input");
    check(clFinish(queue_), "copy the input");
  }

  void kernel() override { launch(blocks_for(task_.count), task_.count); }

  void copy_out() override {
    check(clEnqueueReadBuffer(queue_, output_, CL_TRUE, 0, task_.output_bytes, task_.output, 0,
                              nullptr, nullptr),
          "copy the output");
  }

  void release() override {
    check(clReleaseKernel(kernel_), "release the kernel");
    check(clReleaseProgram(program_), "release the program");
    check(clReleaseMemObject(input_), "release the input");
    check(clReleaseMemObject(output_), "release the output");
    check(clReleaseCommandQueue(queue_), "release the queue");
    check(clReleaseContext(context_), "release the context");
  }

private:
  [[nodiscard]] cl_device_id chosen_device() const {
    std::size_t index = task_.device;
    for (auto* platform : handles_of<cl_platform_id>(clGetPlatformIDs)) {
      const auto devices = devices_of(platform);
      if (index < devices.size()) {
        return devices[index];
      }
      index -= devices.size();
    }
    throw std::runtime_error("the device has gone");
  }

  void build_kernel(cl_device_id device) {
    cl_int status = CL_SUCCESS;
    const char* source = source_.c_str();
    program_ = clCreateProgramWithSource(context_, 1, &source, nullptr, &status);
    check(status, "create the program");
    if (clBuildProgram(program_, 1, &device, "", nullptr, nullptr) != CL_SUCCESS) {
      throw std::runtime_error("the kernel does not compile: " + text_of(clGetProgramBuildInfo,
                                                                         program_, device,
                                                                         CL_PROGRAM_BUILD_LOG));
    }
    kernel_ = clCreateKernel(program_, task_.kernel.c_str(), &status);
    check(status, "find the kernel");
  }

  cl_mem cleared_buffer(cl_uint argument, cl_mem_flags flags, std::size_t bytes) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context_, flags, bytes, nullptr, &status);
    check(status, "allocate a buffer");
    check(clEnqueueFillBuffer(queue_, buffer, &unwritten, sizeof unwritten, 0, bytes, 0, nullptr,
                              nullptr),
          "clear a buffer");
    check(clSetKernelArg(kernel_, argument, sizeof(cl_mem), static_cast<void*>(&buffer)),
          "pass a buffer");
    return buffer;
  }

  void launch(std::size_t blocks, cl_uint count) {
    const std::size_t local = block_size;
    const std::size_t global = blocks * local;
    check(clSetKernelArg(kernel_, 2, sizeof count, &count), "pass the count");
    check(clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &global, &local, 0, nullptr, nullptr),
          "launch the kernel");
    check(clFinish(queue_), "run the kernel");
  }

  const Task& task_;
  std::string source_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_program program_ = nullptr;
  cl_kernel kernel_ = nullptr;
  cl_mem input_ = nullptr;
  cl_mem output_ = nullptr;
};

} // namespace

std::unique_ptr<Api> make_api(const Task& task) { return std::make_unique<OpenCl>(task); }
