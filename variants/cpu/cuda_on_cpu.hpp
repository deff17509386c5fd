#pragma once

// What nvcc gives a unit unasked, for the host compiler. Threads run one after another, so whatever
// makes them meet is an error here: it would compile, and give wrong answers.

#include "device_math.hpp"

#include <vector_functions.h>

#include <climits>
#include <ctime>
#include <stdio.h> // NOLINT(modernize-deprecated-headers): device code names printf without std::

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are CUDA's.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline uint3 blockDim;
inline uint3 gridDim;
inline constexpr int warpSize = 32;

#define CALLCOST_NEEDS_THREADS                                                                     \
  _Pragma("GCC error \"threads that share memory or wait for each other need a GPU\"")
#undef __shared__
#define __shared__ CALLCOST_NEEDS_THREADS
#define __syncthreads(...) CALLCOST_NEEDS_THREADS 0
#define __shfl_sync(...) CALLCOST_NEEDS_THREADS 0
#define __shfl_up_sync(...) CALLCOST_NEEDS_THREADS 0
#define __shfl_down_sync(...) CALLCOST_NEEDS_THREADS 0
#define __shfl_xor_sync(...) CALLCOST_NEEDS_THREADS 0
#define __ballot_sync(...) CALLCOST_NEEDS_THREADS 0
#define __any_sync(...) CALLCOST_NEEDS_THREADS 0
#define __all_sync(...) CALLCOST_NEEDS_THREADS 0

// cuRAND's header for MTGP32 declares threadIdx as const, so it is left out. That generator needs
// barriers anyway, and the others need only these two declarations from it.
#define CURAND_MTGP32_KERNEL_H
using curandStateMtgp32_t = struct curandStateMtgp32;
unsigned curand(curandStateMtgp32_t* state);

#undef __launch_bounds__
#define __launch_bounds__(...)

// A warp in which each thread runs alone is one that CUDA allows.
inline unsigned __activemask() {
  return 1U << ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize;
}
inline void __syncwarp(unsigned /*mask*/ = ~0U) {}
inline void __threadfence() {}
// In nanoseconds.
inline long long clock64() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000LL + now.tv_nsec;
}
[[noreturn]] inline void __trap() { __builtin_trap(); }

template <typename T> T __ldg(const T* address) { return *address; }

template <typename T, typename Value> T atomicExch(T* address, Value value) {
  const T old = *address;
  *address = value;
  return old;
}
template <typename T, typename Value> T atomicAdd(T* address, Value value) {
  return atomicExch(address, *address + T(value));
}
template <typename T, typename Value> T atomicMin(T* address, Value value) {
  return atomicExch(address, min(*address, T(value)));
}
template <typename T, typename Value> T atomicMax(T* address, Value value) {
  return atomicExch(address, max(*address, T(value)));
}
template <typename T, typename Value> T atomicSub(T* address, Value value) {
  return atomicExch(address, *address - T(value));
}
template <typename T, typename Value> T atomicAnd(T* address, Value value) {
  return atomicExch(address, *address & T(value));
}
template <typename T, typename Value> T atomicOr(T* address, Value value) {
  return atomicExch(address, *address | T(value));
}
template <typename T, typename Value> T atomicXor(T* address, Value value) {
  return atomicExch(address, *address ^ T(value));
}
template <typename T, typename Old, typename Value> T atomicCAS(T* address, Old old, Value value) {
  return atomicExch(address, *address == T(old) ? T(value) : *address);
}
inline unsigned atomicInc(unsigned* address, unsigned last) {
  return atomicExch(address, *address >= last ? 0 : *address + 1);
}
inline unsigned atomicDec(unsigned* address, unsigned last) {
  return atomicExch(address, *address == 0 || *address > last ? last : *address - 1);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
