#pragma once

// A program's memory as it was before a launch, and as the program's own kernel leaves it.

#include "replay/chunks.hpp"

#include <map>

namespace callcost {

// Where a module keeps the regions that are variables, by region. 0 means that it has no such
// variable, and a region that is not listed lies where the program has it.
using Placement = std::map<std::size_t, CUdeviceptr>;

class SavedMemory {
public:
  // Saves the regions on the device, or on the host if they do not fit there.
  SavedMemory(Gpu& gpu, std::vector<Region> regions);
  SavedMemory(const SavedMemory&) = delete;
  SavedMemory& operator=(const SavedMemory&) = delete;
  // Gives the program its memory back.
  ~SavedMemory();

  // Saves what has changed since construction, as the result that later launches should give.
  void keep_result();
  // How memory differs from that result, such as "12 of the 4,096 bytes of allocation 2", for each
  // region that does. What differs joins what is undone.
  std::vector<std::string> differences(const Placement& placement = {});
  // The chunks that any launch has written, with what they held before.
  [[nodiscard]] std::vector<Chunk> undoing(const Placement& placement = {}) const;
  [[nodiscard]] bool is_written(std::size_t region) const;
  // Of pinned memory, only what the program's own launch changed is undone. Throws an Obstacle if
  // anything else there has changed, since the launches did not then have the same data.
  void require_pinned_unchanged();

private:
  struct SavedChunk {
    std::size_t region = 0;
    Chunk before;
    CUdeviceptr result = 0; // the same copy as before, unless the program's kernel writes the chunk
    bool is_written = false;
  };

  // Finds room for a copy of each chunk, and saves it there.
  void save(std::vector<Chunk>& chunks);
  [[nodiscard]] std::optional<Chunk> placed(const SavedChunk& chunk,
                                            const Placement& placement) const;
  // Marks the chunks that differ from what they held before.
  void find_written();
  void undo_all();

  Gpu& gpu_;
  std::vector<Region> regions_;
  std::vector<SavedChunk> chunks_;
  std::vector<DeviceMemory> on_device_;
  std::vector<PinnedMemory> on_host_;
  // Made at the start, so that restoring needs no memory that may have run out by then.
  ChunkTable everything_;
  ChunkTable undoing_;
};

} // namespace callcost
