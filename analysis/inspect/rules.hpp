#pragma once

#include "inspect/diff.hpp"
#include "inspect/gate.hpp"

namespace callcost {

// "registers>4", "spills>0", "time>2%": a bound on the increase.
struct Rule {
  std::string text;
  std::vector<const Metric*> metrics; // none for time
  double bound = 0;                   // nanoseconds for time
  bool in_percent = false;

  [[nodiscard]] bool needs_machine_code() const;
  [[nodiscard]] double most_after(double before) const;
};

Rule parse_rule(const std::string& text);

// Throws if a time rule meets results whose times cannot be compared.
GateResult check_rules(const std::vector<Rule>& rules, const Diff& diff);

} // namespace callcost
