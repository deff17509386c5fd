#pragma once

// It uses the standard library alone, since the CUDA runtime process of `host` is built with it.

#include <cstdlib>
#include <initializer_list>

namespace callcost {

// Drops the driver's debugging switches, which people leave set in their shells, from this process
// and its children. Call it before the driver starts. Variables that choose or share a GPU stay.
inline void drop_cuda_debugging_variables() {
  for (const char* name : {
           // A launch would wait for the GPU, which the gate kernel holds until all are queued.
           "CUDA_LAUNCH_BLOCKING",
           "CUDA_SCALE_LAUNCH_QUEUES",
           // The machine code that was read would not be the code that runs.
           "CUDA_FORCE_PTX_JIT",
           "CUDA_FORCE_JIT",
           // A fault would wait for a debugger, or end the process before its kernel is named.
           "CUDA_DEVICE_WAITS_ON_EXCEPTION",
           "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
       }) {
    unsetenv(name);
  }
}

} // namespace callcost
