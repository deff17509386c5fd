#include "replay/saved_memory.hpp"

#include "replay/obstacle.hpp"
#include "system/machine.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace callcost {
namespace {

// Left free on the device, for the builds' modules and stacks.
constexpr std::uint64_t working_room = std::uint64_t{1} << 30;
constexpr std::uint64_t small_copy = std::uint64_t{1} << 24;

std::uint64_t aligned(std::uint64_t bytes) { return (bytes + 15) / 16 * 16; }

} // namespace

SavedMemory::SavedMemory(Gpu& gpu, std::vector<Region> regions)
    : gpu_(gpu), regions_(std::move(regions)), everything_(gpu), undoing_(gpu) {
  std::vector<Chunk> all;
  for (std::size_t index = 0; index < regions_.size(); ++index) {
    for (const auto& chunk : chunks_of(regions_[index])) {
      chunks_.push_back({index});
      all.push_back(chunk);
    }
  }
  save(all);
  for (std::size_t index = 0; index < all.size(); ++index) {
    chunks_[index].before = all[index];
    chunks_[index].result = all[index].copy;
  }
  everything_.assign(all);
  undoing_.assign(all);
}

SavedMemory::~SavedMemory() {
  try {
    undo_all();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the context is lost, and the
                                    // program's own launch will say so
  }
}

// Only what differs is written, since some of the memory may be read-only.
void SavedMemory::undo_all() {
  find_written();
  undoing_.assign(undoing());
  undoing_.restore();
  check(driver().cuCtxSynchronize(), "restore the program's memory");
}

void SavedMemory::require_pinned_unchanged() {
  if (std::ranges::none_of(regions_, &Region::is_pinned)) {
    return;
  }
  undo_all();
  if (std::ranges::any_of(everything_.differences(), [](unsigned bytes) { return bytes > 0; })) {
    throw Obstacle(
        "pinned memory that it can reach changed where the program's own launch does not write");
  }
}

void SavedMemory::save(std::vector<Chunk>& chunks) {
  std::uint64_t bytes = 0;
  for (const auto& chunk : chunks) {
    bytes += aligned(chunk.bytes);
  }
  if (bytes == 0) {
    return;
  }
  CUdeviceptr place = 0;
  if (bytes + (bytes > small_copy ? working_room : 0) <= gpu_.free_bytes()) {
    place = on_device_.emplace_back(bytes).address();
  } else if (bytes <= available_memory_bytes() / 4 * 3) {
    place = on_host_.emplace_back(bytes).device_address();
  } else {
    throw Obstacle(fmt::format("neither the GPU nor the host has room for a copy of its {} MiB",
                               bytes >> 20U));
  }
  for (auto& chunk : chunks) {
    chunk.copy = place;
    place += aligned(chunk.bytes);
  }
  const ChunkTable table(gpu_, chunks);
  table.save();
  check(driver().cuCtxSynchronize(), "save the program's memory");
}

void SavedMemory::find_written() {
  const auto counts = everything_.differences();
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    chunks_[index].is_written |= counts[index] > 0;
  }
}

void SavedMemory::keep_result() {
  find_written();
  auto written = undoing();
  save(written);
  auto next = written.begin();
  for (auto& chunk : chunks_) {
    chunk.result = chunk.is_written ? (next++)->copy : chunk.result;
  }
}

std::optional<Chunk> SavedMemory::placed(const SavedChunk& chunk,
                                         const Placement& placement) const {
  auto moved = chunk.before;
  if (const auto place = placement.find(chunk.region); place != placement.end()) {
    if (place->second == 0) {
      return std::nullopt;
    }
    moved.live = place->second + (moved.live - regions_[chunk.region].address);
  }
  return moved;
}

std::vector<std::string> SavedMemory::differences(const Placement& placement) {
  std::vector<Chunk> compared;
  std::vector<SavedChunk*> owners;
  for (auto& chunk : chunks_) {
    if (const auto moved = placed(chunk, placement)) {
      compared.push_back({moved->live, chunk.result, moved->bytes});
      owners.push_back(&chunk);
    }
  }
  const auto counts = ChunkTable(gpu_, compared).differences();
  std::map<std::size_t, std::uint64_t> by_region;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (counts[index] > 0) {
      owners[index]->is_written = true;
      by_region[owners[index]->region] += counts[index];
    }
  }
  std::vector<std::string> described;
  described.reserve(by_region.size());
  for (const auto& [region, bytes] : by_region) {
    described.push_back(fmt::format("{} of the {} bytes of {}", fmt::group_digits(bytes),
                                    fmt::group_digits(regions_[region].bytes),
                                    regions_[region].name));
  }
  return described;
}

std::vector<Chunk> SavedMemory::undoing(const Placement& placement) const {
  std::vector<Chunk> written;
  for (const auto& chunk : chunks_) {
    if (const auto moved = chunk.is_written ? placed(chunk, placement) : std::nullopt) {
      // The program's other threads may be writing the rest of a pinned chunk.
      written.emplace_back(*moved).result = regions_[chunk.region].is_pinned ? chunk.result : 0;
    }
  }
  return written;
}

bool SavedMemory::is_written(std::size_t region) const {
  return std::ranges::any_of(
      chunks_, [&](const SavedChunk& chunk) { return chunk.region == region && chunk.is_written; });
}

} // namespace callcost
