// Single-source C++. THRUST_DEVICE_SYSTEM makes this one file a CUDA or an OpenMP program.

#include "workloads.hpp"

#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/transform.h>

#include <cstring>
#include <optional>

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_OMP
#include <omp.h>
#endif

namespace {

// Thrust itself has no word for starting a device, or for ending it.
#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_OMP
void start_device(unsigned /*device*/) {}
void end_device() { omp_pause_resource_all(omp_pause_hard); }
#else
void check(cudaError_t status, const char* step) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("cannot ") + step + ": " + cudaGetErrorString(status));
  }
}
void start_device(unsigned device) { check(cudaSetDevice(static_cast<int>(device)), "start CUDA"); }
void end_device() { check(cudaDeviceReset(), "destroy the context"); }
#endif

template <typename Element> Element unwritten_element() {
  Element element;
  std::memset(&element, unwritten_byte, sizeof element);
  return element;
}

template <typename Workload> class Thrust : public Api {
public:
  explicit Thrust(const Task& task) : task_(task) {}

  void setup() override {
    start_device(task_.device);
    input_.emplace(task_.count, unwritten_element<Triple>());
    output_.emplace(task_.count, unwritten_element<Output>());
    // Thrust launches nothing for no elements. One NaN in gives one NaN out.
    thrust::transform(input_->begin(), input_->begin() + 1, output_->begin(), Workload());
  }

  void copy_in() override {
    thrust::copy_n(static_cast<const Triple*>(task_.input), task_.count, input_->begin());
  }

  void kernel() override {
    thrust::transform(input_->begin(), input_->end(), output_->begin(), Workload());
  }

  void copy_out() override {
    thrust::copy(output_->begin(), output_->end(), static_cast<Output*>(task_.output));
  }

  void release() override {
    input_.reset();
    output_.reset();
    end_device();
  }

private:
  using Output = typename Workload::Output;

  const Task& task_;
  std::optional<thrust::device_vector<Triple>> input_;
  std::optional<thrust::device_vector<Output>> output_;
};

} // namespace

std::unique_ptr<Api> make_api(const Task& task) { return for_workload<Thrust>(task); }
