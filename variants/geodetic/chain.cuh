#pragma once

#include "geodetic.cuh"
#include "walk.cuh"

// Every coordinate depends on the last result, so no part of a call can be hoisted.
__device__ __forceinline__ Point next_point(Point start, Position last) {
  return {start.latitude + last.z * degrees_per_metre, start.longitude + last.x * degrees_per_metre,
          start.height + last.y * height_per_metre};
}
