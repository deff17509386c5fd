// Both kernels add to a running total, which the host clears before each batch.

// As empty as a kernel can be and still be counted. Nothing waits for the atomic's result.
extern "C" __global__ void one(double* total) { atomicAdd(total, 1.0); }

extern "C" __global__ void sum(double* total, const double* values, unsigned long long size) {
  double own = 0;
  const unsigned stride = gridDim.x * blockDim.x;
  for (unsigned long long index = blockIdx.x * blockDim.x + threadIdx.x; index < size;
       index += stride) {
    own += values[index];
  }
  for (unsigned distance = warpSize / 2; distance > 0; distance /= 2) {
    own += __shfl_down_sync(~0U, own, distance);
  }
  if (threadIdx.x % warpSize == 0) {
    atomicAdd(total, own);
  }
}
