#pragma once

#include "model/inventory.hpp"

namespace callcost {

// One kernel in two builds. It points into their inventories.
struct Pair {
  enum class Status { changed, appeared, disappeared, unchanged };
  const Entry* before = nullptr;
  const Entry* after = nullptr;
  Status status = Status::unchanged;

  [[nodiscard]] bool matched() const { return before != nullptr && after != nullptr; }
  [[nodiscard]] const Entry& latest() const { return after != nullptr ? *after : *before; }
};

struct Diff {
  const Inventory& before;
  const Inventory& after;
  std::vector<Pair> pairs; // by status, and of those that changed, the worst first
  std::vector<std::string> warnings;

  [[nodiscard]] std::int64_t count(Pair::Status status) const;
};

// Matches kernels by stable name and architecture, and variants by target, name and architecture.
Diff compare(const Inventory& before, const Inventory& after);

// The span that a time may have, with both its interval and its noise floor.
struct TimeSpan {
  double low_ns = 0;
  double high_ns = 0;
};

TimeSpan span_of(const Timing& timing);

// Why two results' times say nothing about each other; empty if they do.
std::optional<std::string> why_incomparable(const TimedOn& before, const TimedOn& after);
std::optional<std::string> why_incomparable(const Pair& pair);

} // namespace callcost
