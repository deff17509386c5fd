// The CUDA runtime. Its modes are pageable, pinned and streams.

#include "workloads.hpp"

#include <cuda_runtime.h>

namespace {

// One stream for each engine that can be busy at once: copy in, compute and copy out.
constexpr std::size_t stream_count = 3;
// Only the first piece's copy in and the last one's copy out overlap with nothing.
constexpr unsigned pieces = 12;

void check(cudaError_t status, const char* step) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("cannot ") + step + ": " + cudaGetErrorString(status));
  }
}

void finish(const char* step) {
  check(cudaGetLastError(), step);
  check(cudaDeviceSynchronize(), step);
}

template <typename Workload>
__global__ void each_element(const Triple* __restrict__ input,
                             typename Workload::Output* __restrict__ output, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) {
    output[index] = Workload()(input[index]);
  }
}

template <typename Workload> class Cuda : public Api {
public:
  explicit Cuda(const Task& task)
      : task_(task), is_pinned_(task.mode != "pageable"), overlaps_(task.mode == "streams") {}

  void setup() override {
    check(cudaSetDevice(static_cast<int>(task_.device)), "start CUDA");
    check(cudaMalloc(&input_, task_.input_bytes), "allocate the input");
    check(cudaMalloc(&output_, task_.output_bytes), "allocate the output");
    // The arrays are pinned in place, not made by cudaMallocHost: every row starts from them.
    if (is_pinned_) {
      check(cudaHostRegister(task_.input, task_.input_bytes, 0), "pin the input");
      check(cudaHostRegister(task_.output, task_.output_bytes, 0), "pin the output");
    }
    streams_.resize(overlaps_ ? stream_count : 0);
    for (auto& stream : streams_) {
      check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    }
    check(cudaMemset(input_, unwritten_byte, task_.input_bytes), "clear the input");
    check(cudaMemset(output_, unwritten_byte, task_.output_bytes), "clear the output");
    each_element<Workload><<<rehearsal_blocks(task_), block_size>>>(input_, output_, 0);
    finish("load the kernel");
  }

  void copy_in() override {
    if (!overlaps_) {
      send(0, task_.count, nullptr);
      finish("copy the input");
    }
  }

  void kernel() override {
    if (overlaps_) {
      queue_pieces();
    } else {
      launch(0, task_.count, nullptr);
    }
    finish("run the kernel");
  }

  void copy_out() override {
    if (!overlaps_) {
      fetch(0, task_.count, nullptr);
      finish("copy the output");
    }
  }

  void release() override {
    for (const auto& stream : streams_) {
      check(cudaStreamDestroy(stream), "destroy a stream");
    }
    if (is_pinned_) {
      check(cudaHostUnregister(task_.input), "unpin the input");
      check(cudaHostUnregister(task_.output), "unpin the output");
    }
    check(cudaFree(input_), "free the input");
    check(cudaFree(output_), "free the output");
    check(cudaDeviceReset(), "destroy the context");
  }

private:
  using Output = typename Workload::Output;

  void send(unsigned first, unsigned count, cudaStream_t stream) {
    check(cudaMemcpyAsync(input_ + first, static_cast<Triple*>(task_.input) + first,
                          count * sizeof(Triple), cudaMemcpyHostToDevice, stream),
          "copy the input");
  }

  void launch(unsigned first, unsigned count, cudaStream_t stream) {
    each_element<Workload>
        <<<blocks_for(count), block_size, 0, stream>>>(input_ + first, output_ + first, count);
  }

  void fetch(unsigned first, unsigned count, cudaStream_t stream) {
    check(cudaMemcpyAsync(static_cast<Output*>(task_.output) + first, output_ + first,
                          count * sizeof(Output), cudaMemcpyDeviceToHost, stream),
          "copy the output");
  }

  void queue_pieces() {
    const unsigned piece = (blocks_for(task_.count) + pieces - 1) / pieces * block_size;
    for (unsigned first = 0; first < task_.count; first += piece) {
      const unsigned count = std::min(piece, task_.count - first);
      const auto& stream = streams_[first / piece % stream_count];
      send(first, count, stream);
      launch(first, count, stream);
      fetch(first, count, stream);
    }
  }

  const Task& task_;
  bool is_pinned_;
  bool overlaps_;
  Triple* input_ = nullptr;
  Output* output_ = nullptr;
  std::vector<cudaStream_t> streams_;
};

} // namespace

std::unique_ptr<Api> make_api(const Task& task) { return for_workload<Cuda>(task); }
