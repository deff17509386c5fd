#pragma once

// Runs a kernel's grid on the calling thread.

#include "cuda_on_cpu.hpp"

#include <utility>

namespace callcost {

// The harness has the same layout. `arguments` is as for cuLaunchKernel.
struct GridLaunch {
  uint3 grid;
  uint3 block;
  void* const* arguments;
};

// Each thread is one call that the compiler cannot see into. Otherwise it would do once what all
// threads do alike, but only where the callee is inlined, and that work would pass for the cost of
// a call. The loop is in every time, so it must also be the same code in every variant: inlined
// into its caller, as it would be in some, it spills.
template <typename... Parameters>
[[gnu::noipa]] void run_threads(const GridLaunch& launch, void (*kernel)(Parameters...),
                                Parameters... arguments) {
  const uint3 grid = gridDim = launch.grid;
  const uint3 block = blockDim = launch.block;
  for (unsigned layer = 0; layer < grid.z; ++layer) {
    for (unsigned row = 0; row < grid.y; ++row) {
      for (unsigned column = 0; column < grid.x; ++column) {
        blockIdx = {column, row, layer};
        for (unsigned z = 0; z < block.z; ++z) {
          for (unsigned y = 0; y < block.y; ++y) {
            threadIdx = {0, y, z};
            for (unsigned x = 0; x < block.x; ++x) {
              threadIdx.x = x;
              kernel(arguments...);
            }
          }
        }
      }
    }
  }
}

template <typename... Parameters, std::size_t... positions>
void unpack(const GridLaunch& launch, void (*kernel)(Parameters...),
            std::index_sequence<positions...> /*all*/) {
  run_threads(launch, kernel, *static_cast<Parameters*>(launch.arguments[positions])...);
}

// `sizes` are those of the experiment's arguments.
template <std::size_t... sizes, typename... Parameters>
void run_grid(const GridLaunch& launch, void (*kernel)(Parameters...)) {
  static_assert(
      std::is_same_v<std::index_sequence<sizes...>, std::index_sequence<sizeof(Parameters)...>>,
      "`arguments` must list one argument for each parameter, in order and of its type");
  unpack(launch, kernel, std::index_sequence_for<Parameters...>{});
}

} // namespace callcost
