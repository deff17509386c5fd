#include "chain.cuh"

// The output is the mean position, to which every call contributes.
__global__ void chain(const Point* __restrict__ points, Position* __restrict__ positions,
                      unsigned count, int calls) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) {
    return;
  }
  const Point start = points[index];
  Position last = {};
  Position sum = {};
  for (int call = 0; call < calls; ++call) {
    last = to_ecef(next_point(start, last));
    sum = {sum.x + last.x, sum.y + last.y, sum.z + last.z};
  }
  positions[index] = {sum.x / calls, sum.y / calls, sum.z / calls};
}
