// The harness's own kernels. They are built with each matrix, for its architecture.

using Size = unsigned long long;

__device__ static Size now_ns() {
  Size time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// Holds the stream while the host queues a round behind it, so that no launch is timed waiting
// for the host. If the host needs the GPU to drain meanwhile (lazy loading, a profiler, a full
// queue), both would wait for ever: hence the time-out.
extern "C" __global__ void gate(const volatile unsigned* opened, unsigned ticket, Size timeout_ns) {
  const Size start = now_ns();
  while (*opened != ticket && now_ns() - start < timeout_ns) {
  }
}

// Waits of known lengths, for measuring the timer. It counts cycles, since globaltimer has the very
// tick that is being measured.
extern "C" __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

#define FOR_EACH(index, count)                                                                     \
  for (Size index = Size(blockIdx.x) * blockDim.x + threadIdx.x; index < (count);                  \
       index += Size(gridDim.x) * blockDim.x)

struct Tally {
  Size unwritten;
  Size first_unwritten;
  Size not_a_number;
  Size first_not_a_number;
};

__device__ static Size load_bits(const char* address, unsigned size) {
  switch (size) {
  case 1:
    return *reinterpret_cast<const unsigned char*>(address);
  case 2:
    return *reinterpret_cast<const unsigned short*>(address);
  case 4:
    return *reinterpret_cast<const unsigned*>(address);
  default:
    return *reinterpret_cast<const Size*>(address);
  }
}

// Looks at one field of every element. `ones` was filled with one bits before the launch, which
// as a float is a NaN that no arithmetic produces. Any integer is a possible answer, so an integer
// is unwritten only if it also stayed zero in `zeros`, the output of a second launch.
extern "C" __global__ void scan(const char* ones, const char* zeros, Size count, Size stride,
                                unsigned size, Size infinity, Tally* tally) {
  const Size all_ones = ~Size(0) >> (64 - 8 * size);
  Tally found = {0, ~Size(0), 0, ~Size(0)};
  FOR_EACH(index, count) {
    const Size bits = load_bits(ones + index * stride, size);
    if (bits == all_ones && (!zeros || load_bits(zeros + index * stride, size) == 0)) {
      ++found.unwritten;
      found.first_unwritten = min(found.first_unwritten, index);
    } else if (!zeros && (bits & all_ones >> 1) > infinity) {
      ++found.not_a_number;
      found.first_not_a_number = min(found.first_not_a_number, index);
    }
  }
  if (found.unwritten || found.not_a_number) {
    atomicAdd(&tally->unwritten, found.unwritten);
    atomicMin(&tally->first_unwritten, found.first_unwritten);
    atomicAdd(&tally->not_a_number, found.not_a_number);
    atomicMin(&tally->first_not_a_number, found.first_not_a_number);
  }
}

extern "C" __global__ void gather(const char* elements, const Size* indices, Size count,
                                  Size stride, char* packed) {
  FOR_EACH(byte, count * stride) {
    packed[byte] = elements[indices[byte / stride] * stride + byte % stride];
  }
}

// Restores a buffer between timed launches. The driver's own copy may run on a copy engine, and
// the next launch would then begin with a wait for that engine.
extern "C" __global__ void copy(char* to, const char* from, Size bytes) {
  const bool is_aligned = (Size(to) | Size(from)) % sizeof(uint4) == 0;
  const Size words = is_aligned ? bytes / sizeof(uint4) : 0;
  FOR_EACH(word, words) {
    reinterpret_cast<uint4*>(to)[word] = reinterpret_cast<const uint4*>(from)[word];
  }
  FOR_EACH(rest, bytes - words * sizeof(uint4)) { to[bytes - 1 - rest] = from[bytes - 1 - rest]; }
}

// Depends on each word and on its place, but not on the order in which threads run.
extern "C" __global__ void checksum(const Size* words, Size count, Size* sum) {
  Size mine = 0;
  FOR_EACH(index, count) {
    const Size mixed = (words[index] ^ index) * 0x9E3779B97F4A7C15;
    mine += mixed ^ mixed >> 29;
  }
  for (int lane = 16; lane > 0; lane /= 2) {
    mine += __shfl_down_sync(~0U, mine, lane);
  }
  if (threadIdx.x % 32 == 0) {
    atomicAdd(sum, mine);
  }
}
