// HLSL, as for Direct3D. The vk attributes say where Vulkan binds each resource.

#define FUNCTION
#include "../arithmetic.hpp"

struct Launch {
  uint count;
  uint row_length; // a dispatch may be only 65,535 groups wide, so a long array takes several rows
};

[[vk::push_constant]] ConstantBuffer<Launch> launch;
[[vk::binding(0)]] StructuredBuffer<Triple> inputs;
[[vk::binding(1)]] RWStructuredBuffer<Triple> positions;
[[vk::binding(1)]] RWStructuredBuffer<Pair> prices;

[numthreads(256, 1, 1)]
void geodetic(uint3 thread : SV_DispatchThreadID) {
  const uint index = thread.y * launch.row_length + thread.x;
  if (index < launch.count) {
    positions[index] = to_ecef(inputs[index]);
  }
}

[numthreads(256, 1, 1)]
void black_scholes(uint3 thread : SV_DispatchThreadID) {
  const uint index = thread.y * launch.row_length + thread.x;
  if (index < launch.count) {
    prices[index] = price(inputs[index]);
  }
}
