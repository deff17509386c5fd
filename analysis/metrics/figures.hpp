#pragma once

// The table of a kernel's figures. Tables, JSON, CSV, --sort, diff and budgets all loop over it.

#include "model/kernel.hpp"

#include <span>
#include <string_view>

namespace callcost {

// A figure is left out of each place for which it has no name. More of any figure is worse.
struct Metric {
  enum class Shown : std::uint8_t { always, if_known, if_not_zero };

  std::string_view name;       // in --fail-on and --sort; a figure with one is compared by diff
  std::string_view label;      // in a sentence, with its unit
  std::string_view key;        // its JSON field and its CSV column
  std::string_view budget_key; // its limit in a budget
  std::string_view heading;    // in tables; two figures with one heading share a cell, as "8/12"
  Shown shown = Shown::if_not_zero;
  // Where a figure is kept that is read as it stands. JSON and inspect's CSV hold this value.
  OptionalCount Resources::* stored = nullptr;
  // For a figure that is worked out, or that may be known only within bounds.
  Bounds (*derived)(const Kernel&) = nullptr;
  bool needs_machine_code = false;
  std::string_view if_unknown = "the input does not give it";
  std::string_view advice;   // for someone who sees it rise
  std::string_view diff_key; // its column in diff's CSV, where that is not `key`

  // The figure as the input shows it, before any link that is still to come.
  [[nodiscard]] Bounds of(const Kernel& kernel) const;
  // The figure of the finished program. A link only adds, so before it there is no upper bound.
  [[nodiscard]] Bounds final_of(const Kernel& kernel) const;
  [[nodiscard]] OptionalCount saved_value(const Kernel& kernel) const;
  // Why the final figure is not known exactly, and the remedy; empty if it is.
  [[nodiscard]] std::optional<std::string> doubt_about(const Kernel& kernel) const;
  // As in "at least 32 stack bytes: walk(int) calls itself".
  [[nodiscard]] std::string lower_bound_of(const Kernel& kernel, bool with_label) const;
};

std::span<const Metric> metrics();

// The metrics of that name: two for "spills", and none for an unknown word.
std::vector<const Metric*> metrics_named(std::string_view name);
std::vector<std::string> metric_names();

// The figures that diff compares, in the table's order.
std::vector<Bounds> compared_figures(const Kernel& kernel);

// "walk(int) calls itself at tree.cu:7"
std::string describe(const UnboundedStack& stack);

} // namespace callcost
