#include "chain.cuh"

// The work of chain.cu, with the calls spread over SITES call sites. `calls` is a multiple of that.
__global__ void sites(const Point* __restrict__ points, Position* __restrict__ positions,
                      unsigned count, int calls) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) {
    return;
  }
  const Point start = points[index];
  Position last = {};
  Position sum = {};
#pragma unroll 1
  for (int call = 0; call < calls; call += SITES) {
#pragma unroll
    for (int site = 0; site < SITES; ++site) {
      last = to_ecef(next_point(start, last));
      sum = {sum.x + last.x, sum.y + last.y, sum.z + last.z};
    }
  }
  positions[index] = {sum.x / calls, sum.y / calls, sum.z / calls};
}
