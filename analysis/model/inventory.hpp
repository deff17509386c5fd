#pragma once

#include "model/kernel.hpp"
#include "model/timing.hpp"

namespace callcost {

struct TimedOn {
  std::string gpu_name; // empty for a result with no GPU
  std::string gpu_uuid;
  bool cold_l2 = false;
  bool differs_by_row = false; // a result that was merged from several GPUs
};

// What a saved `run` knows of a kernel besides its code.
struct VariantRow {
  std::string target;
  std::string variant;
  Figure block_size;
  Figure elements;
  std::optional<Timing> timing;
  TimedOn timed_on;
};

struct Entry {
  Kernel kernel;
  std::string source; // the file that it was read from
  std::optional<VariantRow> row;
  std::optional<Occupancy> occupancy;

  // A variant's name, since the kernels of all variants are named alike.
  [[nodiscard]] const std::string& title() const { return row ? row->variant : kernel.name; }
  [[nodiscard]] bool runs_on_gpu() const { return !row || row->target == "cuda"; }
};

// The kernels of logs, binaries or saved results.
struct Inventory {
  std::string origin;
  std::vector<Entry> entries;
  std::vector<FunctionReport> functions;
  TimedOn timed_on;
  std::optional<std::string> gap; // says which part of a split run this is, unless it is whole
};

// The launch that occupancy is worked out for.
struct Launch {
  static constexpr std::int64_t usual_block_size = 256;
  Figure block_size; // by default a variant's own, or the usual one
  Figure dynamic_shared_bytes;

  [[nodiscard]] Launch or_else(const Launch& other) const {
    return {block_size ? block_size : other.block_size,
            dynamic_shared_bytes ? dynamic_shared_bytes : other.dynamic_shared_bytes};
  }
};

} // namespace callcost
