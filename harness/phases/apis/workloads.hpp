#pragma once

// The arithmetic, for the APIs whose kernels are C++.

#include "program.hpp"

// Not <cmath>: the shared text calls sqrt(float) with no namespace.
#include <math.h>

#ifdef __CUDACC__
#define FUNCTION __host__ __device__ inline
#else
#define FUNCTION inline
#endif

#include "arithmetic.hpp"

struct Geodetic {
  using Output = Triple;
  FUNCTION Output operator()(Triple place) const { return to_ecef(place); }
};

struct BlackScholes {
  using Output = Pair;
  FUNCTION Output operator()(Triple option) const { return price(option); }
};

template <template <typename> class Program> std::unique_ptr<Api> for_workload(const Task& task) {
  if (task.kernel == "geodetic") {
    return std::make_unique<Program<Geodetic>>(task);
  }
  return std::make_unique<Program<BlackScholes>>(task);
}
