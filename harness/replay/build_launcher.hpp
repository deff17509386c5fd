#pragma once

#include "cuda/kernel_bench.hpp"
#include "replay/memory_map.hpp"
#include "replay/saved_memory.hpp"

#include <deque>

namespace callcost {

// What all the builds share at one stop.
struct StoppedProgram {
  Gpu& gpu;
  const ReplayStop& stop;
  const ProgramLaunch& launch;
  const MemoryMap& map;
  SavedMemory& memory;
};

// A build's kernel, ready to take the place of the program's.
class BuildLauncher : public Launchable {
public:
  // Throws if the build does not load, or could not be given the program's variables.
  BuildLauncher(const StoppedProgram& program, const Candidate& candidate);

  [[nodiscard]] const Candidate& candidate() const override { return candidate_; }
  // Loads the code again, and gives its variables the program's values.
  void reload() override;
  void restore() override { undoing_.restore(); }
  [[nodiscard]] std::size_t restore_count() const override { return 1; }
  void launch() override { program_.launch.queue(function_); }

  // Launches once, and says how memory then differs from what the program's kernel leaves.
  std::vector<std::string> differences();
  [[nodiscard]] std::uint64_t restored_bytes() const { return undoing_.bytes(); }

private:
  void check_doubtful_variables() const;

  const StoppedProgram& program_;
  Candidate candidate_;
  std::string cubin_;
  // Earlier loads stay as long as there is room, or a new one would get the address of the last.
  std::deque<Module> loads_;
  std::size_t most_loads_;
  CUfunction function_ = nullptr;
  Placement placement_;
  ChunkTable undoing_;
};

} // namespace callcost
