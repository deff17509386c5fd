#pragma once

// How the outcome of diff's rules or of inspect's budget is put in words.

#include "inspect/gate.hpp"
#include "report/document.hpp"
#include "report/short_names.hpp"

namespace callcost {

std::string outcome_word(Breach::Kind kind);

// "k(int*) on sm_90: registers rose from 8 to 40"
std::string describe(const Breach& breach, const ShortNames& names = ShortNames());

// The rules that the entry does not pass, as in "broken: registers>0; unknown: calls>0".
class BreachIndex {
public:
  explicit BreachIndex(const GateResult* gate);
  [[nodiscard]] std::string field(const Entry* entry) const;

private:
  std::vector<const Breach*> by_entry_;
};

// One sentence: whether the gate passed.
std::string gate_summary(const GateResult& gate);

// `most` of 0 shows all.
void add_gate(Document& document, const GateResult& gate, std::size_t most,
              const ShortNames& names);

} // namespace callcost
