#pragma once

// The outcome of holding kernels to diff's rules or to a budget.

#include "metrics/figures.hpp"
#include "model/error.hpp"
#include "model/inventory.hpp"

namespace callcost {

// A rule that a kernel breaks, or that could not be checked. Rules that hold are not recorded.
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
