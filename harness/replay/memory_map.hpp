#pragma once

// Which of a program's memory must be saved before a launch is repeated.

#include "model/replay.hpp"
#include "replay/chunks.hpp"
#include "replay/program_launch.hpp"
#include "replay/program_state.hpp"

namespace callcost {

struct MemoryMap {
  // The stop's variables that a kernel can write, then all allocations on this GPU, and the pinned
  // ones that pointers lead to.
  std::vector<Region> regions;
  // For each of the stop's variables: where the program has it, and its region if it has one.
  std::vector<CUdeviceptr> variable_addresses;
  std::vector<std::optional<std::size_t>> variable_regions;
};

// Follows every word that could be a pointer, from the launch's parameters and its module's
// variables. Throws an Obstacle if one leads where a build could not follow it, or to memory that
// could not be restored.
MemoryMap map_memory(Gpu& gpu, const ProgramLaunch& launch, const ReplayStop& stop,
                     const std::vector<Allocation>& allocations);

std::string download(CUdeviceptr address, std::uint64_t bytes);

} // namespace callcost
