#pragma once

#include "model/kernel.hpp"
#include "model/products.hpp"
#include "model/timing.hpp"

#include <algorithm>
#include <iterator>

namespace callcost {

struct TimedOn {
  std::string gpu_name; // empty for a result with no GPU
  std::string gpu_uuid;
  bool cold_l2 = false;
  bool differs_by_row = false; // a result that was merged from several GPUs
};

// What a saved `run` knows of a kernel besides its code.
struct VariantRow {
  VariantTarget target = VariantTarget::cuda;
  std::string variant;
  OptionalCount block_size;
  OptionalCount elements;
  std::optional<Timing> timing;
  TimedOn timed_on;
};

struct Entry {
  Kernel kernel;
  std::string source; // the file that it was read from
  std::optional<VariantRow> row;
  std::optional<Occupancy> occupancy;

  // A variant goes by its own name, since the kernels of all variants are named alike.
  [[nodiscard]] const std::string& title() const { return row ? row->variant : kernel.name; }
  [[nodiscard]] bool runs_on_gpu() const { return !row || row->target == VariantTarget::cuda; }
};

// A part of an input that holds kernels, or may, and gives no figures for them. No gate passes it.
struct Unread {
  std::string source;
  std::string reason; // follows the source's name, and ends with the remedy
  // The kernel's symbol, where the input tells which kernel was not read.
  std::optional<std::string> symbol;
  std::optional<std::string> name;

  [[nodiscard]] std::string message() const { return source + " " + reason; }
};

// The kernels of logs, binaries or saved results.
struct Inventory {
  std::string origin;
  std::vector<Entry> entries;
  std::vector<FunctionReport> functions;
  std::vector<Notice> notices; // those that belong to no kernel in particular
  std::vector<Unread> unread;
  TimedOn timed_on;
  std::optional<std::string> gap; // says which part of a split run this is, unless it is whole

  // Adds the other inventory's kernels, with its notices and its unread parts.
  void append(Inventory other) {
    std::ranges::move(other.entries, std::back_inserter(entries));
    std::ranges::move(other.functions, std::back_inserter(functions));
    std::ranges::move(other.notices, std::back_inserter(notices));
    std::ranges::move(other.unread, std::back_inserter(unread));
  }
};

// The launch that occupancy is worked out for.
struct Launch {
  static constexpr std::int64_t usual_block_size = 256;
  OptionalCount block_size; // by default a variant's own, or the usual one
  OptionalCount dynamic_shared_bytes;

  [[nodiscard]] Launch or_else(const Launch& other) const {
    return {block_size ? block_size : other.block_size,
            dynamic_shared_bytes ? dynamic_shared_bytes : other.dynamic_shared_bytes};
  }
};

} // namespace callcost
