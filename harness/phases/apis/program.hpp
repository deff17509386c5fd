#pragma once

// What the programs share. Each is one API's file, linked with program.cpp, which holds the clock.
// They use the standard library alone, since they are built wherever callcost is installed.
//
//   PROGRAM devices
//   PROGRAM DEVICE MODE KERNEL ELEMENTS INPUT_FILE OUTPUT_FILE OUTPUT_BYTES once|steady
//
// The first sends a `device` message for each device, with FoundDevice's fields between tabs. The
// second sends `times`: the wall time, the five phases, and with `steady` the steady kernel time.

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// vulkan/shaders.hlsl has the same block size.
inline constexpr unsigned block_size = 256;

// What device buffers are cleared to: a NaN, so that an element that was never written shows, even
// where the last process left the right answer in the same memory.
inline constexpr unsigned unwritten = 0xFFFFFFFF;
inline constexpr int unwritten_byte = 0xFF;

// The data begins and ends in the caller's own arrays: ordinary memory, already paged in.
struct Task {
  unsigned device = 0; // in the order of Api::devices, or CUDA's
  std::string mode;    // the API's way with memory, if it has several
  std::string kernel;  // geodetic or black_scholes
  unsigned count = 0;
  void* input = nullptr;
  void* output = nullptr;
  std::size_t input_bytes = 0;
  std::size_t output_bytes = 0;
};

inline unsigned blocks_for(unsigned threads) { return (threads + block_size - 1) / block_size; }

// The grid of the launch that ends set-up. PoCL compiles one kernel for grids under 65,535 threads
// and another for the rest, so a single block would leave the real launch a compile of its own.
inline unsigned rehearsal_blocks(const Task& task) {
  return blocks_for(std::min(task.count, 1U << 16));
}

struct FoundDevice {
  std::string platform;
  std::string kind; // gpu, cpu or other
  std::string name;
  std::string driver;
  std::array<unsigned char, 16> uuid{}; // zeros where the API has none
};

// Each phase returns only when the device is idle. Errors are thrown, and end the process.
class Api {
public:
  virtual ~Api() = default;

  // Runtimes allocate, load and compile as late as they can. So that none of it lands in a later
  // phase, this also clears both device buffers, and launches the kernel over no elements.
  virtual void setup() = 0;
  virtual void copy_in() = 0;
  virtual void kernel() = 0;
  virtual void copy_out() = 0;
  // Releases everything, the context too, so that setup can follow again.
  virtual void release() = 0;

  // Only APIs that have platforms to choose from list their devices.
  virtual std::vector<FoundDevice> devices() { return {}; }
};

// Called before the clock starts. It may read the kernel's file, and must not touch the API.
std::unique_ptr<Api> make_api(const Task& task);

std::string read_whole(const std::string& path);
