#include "replay/chunks.hpp"

#include <algorithm>

namespace callcost {
namespace {

// `launch` is given the address of `count` zeros, and these are its results.
template <typename Launch> std::vector<unsigned> tally(std::size_t count, const Launch& launch) {
  std::vector<unsigned> counts(count);
  if (count > 0) {
    const DeviceMemory on_device(count * sizeof(unsigned));
    on_device.fill(0);
    launch(on_device.address());
    on_device.download(counts.data(), on_device.size());
  }
  return counts;
}

} // namespace

std::vector<Chunk> chunks_of(const Region& region) {
  std::vector<Chunk> chunks;
  for (std::uint64_t offset = 0; offset < region.bytes; offset += chunk_bytes) {
    chunks.push_back({region.address + offset, 0, std::min(chunk_bytes, region.bytes - offset)});
  }
  return chunks;
}

ChunkTable::ChunkTable(Gpu& gpu, const std::vector<Chunk>& chunks) : gpu_(gpu) { assign(chunks); }

void ChunkTable::assign(const std::vector<Chunk>& chunks) {
  count_ = chunks.size();
  bytes_ = 0;
  for (const auto& chunk : chunks) {
    bytes_ += chunk.bytes;
  }
  const auto table_bytes = chunks.size() * sizeof(Chunk);
  if (table_bytes > table_.size()) {
    table_ = DeviceMemory(table_bytes);
  }
  if (count_ > 0) {
    table_.upload(chunks.data(), table_bytes);
  }
}

void ChunkTable::copy(bool saves) const {
  if (count_ > 0) {
    gpu_.launch_own("copy_chunks", table_.address(), count_, saves);
  }
}

std::vector<unsigned> ChunkTable::differences() const {
  return tally(count_, [&](CUdeviceptr counts) {
    gpu_.launch_own("compare_chunks", table_.address(), count_, counts);
  });
}

std::vector<unsigned> ChunkTable::pointers_into(const std::vector<AddressRange>& ranges) const {
  DeviceMemory on_device;
  return tally(ranges.size(), [&](CUdeviceptr is_hit) {
    on_device = DeviceMemory(ranges.size() * sizeof(AddressRange));
    on_device.upload(ranges.data(), on_device.size());
    gpu_.launch_own("find_pointers", table_.address(), count_, on_device.address(), ranges.size(),
                    is_hit);
  });
}

} // namespace callcost
