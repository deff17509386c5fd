#pragma once

// The figures that rules and budgets bound, and the outcome of holding a kernel to a bound.

#include "model/error.hpp"
#include "model/inventory.hpp"

#include <array>
#include <string_view>

namespace callcost {

enum class Measure { registers, spill_stores, spill_loads, stack, shared, calls, user_calls };

inline constexpr std::array compared_measures{Measure::registers,   Measure::spill_stores,
                                              Measure::spill_loads, Measure::stack,
                                              Measure::shared,      Measure::calls};

// "spills" is two of them. Empty for another word.
std::vector<Measure> measures_named(std::string_view word);
std::string_view label_of(Measure measure);

// What the input shows so far. Shared memory is the kernel's own, without the system's part.
Bounds bounds_of(const Kernel& kernel, Measure measure);
inline OptionalCount figure_of(const Kernel& kernel, Measure measure) {
  return bounds_of(kernel, measure).exact();
}

// What holds for the finished program. A link only adds, so before it there is no upper bound.
Bounds final_bounds_of(const Kernel& kernel, Measure measure);

// Why the final figure is not known exactly, and the remedy; empty if it is.
std::optional<std::string> doubt_about(const Kernel& kernel, Measure measure);

// "at least 32", or "32" where that is exact.
std::string lower_bound_text(const Bounds& bounds);

// "walk(int) calls itself at tree.cu:7"
std::string describe(const UnboundedStack& stack);

// Only what does not simply hold is recorded.
struct Breach {
  enum class Kind { broken, unknown };
  Kind kind = Kind::broken;
  std::string rule;
  const Entry* entry = nullptr; // null where the rule met no kernel at all
  std::string detail;
};

struct GateResult {
  std::int64_t checks = 0;
  std::vector<Breach> breaches;
  std::vector<std::string> notes;

  // A broken rule is certain, so it outranks one that could not be checked.
  [[nodiscard]] ExitCode exit_code() const;
  [[nodiscard]] std::int64_t count(Breach::Kind kind) const;
  void add_unread(const Unread& unread);
};

} // namespace callcost
