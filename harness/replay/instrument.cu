// The harness's kernels, and those with which replay saves, restores and compares a program's
// memory. Each block works on one chunk at a time.

#include "../cuda/instrument.cu"

struct Chunk {
  char* live;
  char* copy;
  Size bytes;
  const char* result; // if given, only the words in which it differs from the copy are restored
};

struct AddressRange {
  Size first;
  Size end;
};

#define FOR_EACH_CHUNK(index, count)                                                               \
  for (Size index = blockIdx.x; index < (count); index += gridDim.x)
#define FOR_EACH_IN_CHUNK(index, first, end)                                                       \
  for (Size index = (first) + threadIdx.x; index < (end); index += blockDim.x)

__device__ static Size whole_words(const Chunk& chunk) {
  return (Size(chunk.live) | Size(chunk.copy)) % sizeof(uint4) == 0 ? chunk.bytes / sizeof(uint4)
                                                                    : 0;
}

__device__ static void restore_changed_words(const Chunk& chunk) {
  FOR_EACH_IN_CHUNK(word, 0, (chunk.bytes + 3) / 4) {
    const Size end = min(4 * word + 4, chunk.bytes);
    bool is_changed = false;
    for (Size byte = 4 * word; byte < end; ++byte) {
      is_changed |= chunk.result[byte] != chunk.copy[byte];
    }
    if (is_changed && end % 4 == 0 && Size(chunk.live) % 4 == 0) {
      reinterpret_cast<unsigned*>(chunk.live)[word] =
          reinterpret_cast<const unsigned*>(chunk.copy)[word];
      continue;
    }
    for (Size byte = 4 * word; is_changed && byte < end; ++byte) {
      chunk.live[byte] = chunk.copy[byte];
    }
  }
}

extern "C" __global__ void copy_chunks(const Chunk* chunks, Size count, bool saves) {
  FOR_EACH_CHUNK(index, count) {
    const Chunk chunk = chunks[index];
    if (!saves && chunk.result != nullptr) {
      restore_changed_words(chunk);
      continue;
    }
    char* __restrict__ const to = saves ? chunk.copy : chunk.live;
    const char* __restrict__ const from = saves ? chunk.live : chunk.copy;
    const Size words = whole_words(chunk);
    FOR_EACH_IN_CHUNK(word, 0, words) {
      reinterpret_cast<uint4*>(to)[word] = reinterpret_cast<const uint4*>(from)[word];
    }
    FOR_EACH_IN_CHUNK(byte, words * sizeof(uint4), chunk.bytes) { to[byte] = from[byte]; }
  }
}

__device__ static unsigned differing_bytes(unsigned one, unsigned other) {
  return __popc(__vcmpne4(one, other)) / 8;
}

// Adds to each chunk's count the bytes in which it differs from its copy.
extern "C" __global__ void compare_chunks(const Chunk* chunks, Size count, unsigned* differing) {
  FOR_EACH_CHUNK(index, count) {
    const Chunk chunk = chunks[index];
    const Size words = whole_words(chunk);
    unsigned found = 0;
    FOR_EACH_IN_CHUNK(word, 0, words) {
      const uint4 live = reinterpret_cast<const uint4*>(chunk.live)[word];
      const uint4 copy = reinterpret_cast<const uint4*>(chunk.copy)[word];
      found += differing_bytes(live.x, copy.x) + differing_bytes(live.y, copy.y) +
               differing_bytes(live.z, copy.z) + differing_bytes(live.w, copy.w);
    }
    FOR_EACH_IN_CHUNK(byte, words * sizeof(uint4), chunk.bytes) {
      found += chunk.live[byte] != chunk.copy[byte] ? 1 : 0;
    }
    if (found > 0) {
      atomicAdd(&differing[index], found);
    }
  }
}

// Marks each range into which an aligned word of the chunks points. The ranges are sorted.
extern "C" __global__ void find_pointers(const Chunk* chunks, Size count,
                                         const AddressRange* ranges, Size range_count,
                                         unsigned* is_hit) {
  const AddressRange all = {ranges[0].first, ranges[range_count - 1].end};
  FOR_EACH_CHUNK(index, count) {
    const Size start = Size(chunks[index].live);
    FOR_EACH_IN_CHUNK(word, (start + 7) / 8, (start + chunks[index].bytes) / 8) {
      const Size value = *reinterpret_cast<const Size*>(chunks[index].live + (word * 8 - start));
      if (value < all.first || value >= all.end) {
        continue;
      }
      Size low = 0;
      for (Size high = range_count; high - low > 1;) {
        const Size middle = (low + high) / 2;
        (ranges[middle].first <= value ? low : high) = middle;
      }
      if (value < ranges[low].end) {
        is_hit[low] = 1;
      }
    }
  }
}
