#pragma once

// A program's memory in pieces, as the kernels of instrument.cu take it.

#include "cuda/gpu.hpp"

namespace callcost {

// An allocation or a variable.
struct Region {
  CUdeviceptr address = 0;
  std::uint64_t bytes = 0;
  std::string name;
  bool is_pinned = false;
};

inline constexpr std::uint64_t chunk_bytes = std::uint64_t{1} << 17;

struct Chunk {
  CUdeviceptr live = 0;
  CUdeviceptr copy = 0;
  std::uint64_t bytes = 0;
  CUdeviceptr result = 0; // if given, only the words in which it differs from the copy are restored
};

struct AddressRange {
  CUdeviceptr first = 0;
  CUdeviceptr end = 0;
};

// The chunks have no copy yet.
std::vector<Chunk> chunks_of(const Region& region);

// A list of chunks on the device, on which one launch works however many regions they come from.
class ChunkTable {
public:
  explicit ChunkTable(Gpu& gpu, const std::vector<Chunk>& chunks = {});

  // Waits for the GPU, so it must not be called behind the gate.
  void assign(const std::vector<Chunk>& chunks);
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // These two only queue their work.
  void save() const { copy(true); }
  void restore() const { copy(false); }

  // For each chunk, the bytes in which it differs from its copy.
  [[nodiscard]] std::vector<unsigned> differences() const;
  // For each of the sorted ranges, whether a word of the chunks points into it.
  [[nodiscard]] std::vector<unsigned> pointers_into(const std::vector<AddressRange>& ranges) const;

private:
  void copy(bool saves) const;

  Gpu& gpu_;
  DeviceMemory table_;
  std::uint64_t count_ = 0;
  std::uint64_t bytes_ = 0;
};

} // namespace callcost
