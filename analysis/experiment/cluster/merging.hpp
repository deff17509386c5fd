#pragma once

#include "experiment/result.hpp"

namespace callcost {

struct ShardResult {
  std::string origin; // names it in an error
  RunResult result;
};

// What differs, as in "--seconds (1 against none)"; empty if nothing does.
std::optional<std::string> difference(const Identity& one, const Identity& other);

// Joins shards, and results that were merged before. It computes nothing: each ratio stays the one
// that its own shard measured. Throws on shards of different runs, and on two that claim one place.
RunResult merge(const std::vector<ShardResult>& inputs);

// The shards of a merged result as each was measured, or else the result itself. Times may be set
// beside each other only within one of these.
std::vector<RunResult> parts_of(const RunResult& result);

// The shards that a merged result lacks.
std::vector<int> missing_shards(const RunResult& result);

// As in "shard 2" and "shards 1, 3 and 5-9".
std::string format_shards(const std::vector<int>& indices);

} // namespace callcost
