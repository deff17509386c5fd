#include "inspect/gate_document.hpp"

#include "report/kernel_cells.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {

std::string outcome_word(Breach::Kind kind) {
  return kind == Breach::Kind::broken ? "broken" : "unknown";
}

std::string describe(const Breach& breach, const ShortNames& names) {
  if (breach.entry == nullptr) {
    return breach.detail;
  }
  const auto& arch = breach.entry->kernel.arch;
  return fmt::format("{}{}: {}", names(breach.entry->title()), arch ? " on " + *arch : "",
                     breach.detail);
}

BreachIndex::BreachIndex(const GateResult* gate) {
  if (gate != nullptr) {
    std::ranges::transform(gate->breaches, std::back_inserter(by_entry_),
                           [](const Breach& breach) { return &breach; });
    std::ranges::stable_sort(by_entry_, {}, &Breach::entry);
  }
}

std::string BreachIndex::field(const Entry* entry) const {
  std::string text;
  for (const auto* breach : std::ranges::equal_range(by_entry_, entry, {}, &Breach::entry)) {
    const auto item = fmt::format("{}: {}", outcome_word(breach->kind), breach->rule);
    if (entry != nullptr && !text.ends_with(item)) {
      text += (text.empty() ? "" : "; ") + item;
    }
  }
  return text;
}

std::string gate_summary(const GateResult& gate) {
  if (gate.breaches.empty()) {
    return fmt::format("The gate passed {}.", counted(gate.checks, "check"));
  }
  return fmt::format("The gate did not pass: {} broken, and {} that could not be checked.",
                     gate.count(Breach::Kind::broken), gate.count(Breach::Kind::unknown));
}

void add_gate(Document& document, const GateResult& gate, std::size_t most,
              const ShortNames& names) {
  document.emplace_back(Heading{"Gate"});
  List list;
  for (const auto kind : {Breach::Kind::broken, Breach::Kind::unknown}) {
    for (const auto& breach : gate.breaches) {
      if (breach.kind == kind && (most == 0 || list.items.size() < most)) {
        list.items.push_back(
            fmt::format("{} [{}] {}", outcome_word(kind), breach.rule, describe(breach, names)));
      }
    }
  }
  if (list.items.size() < gate.breaches.size()) {
    list.items.push_back(
        fmt::format("and {} more; --top 0 shows all", gate.breaches.size() - list.items.size()));
  }
  if (!list.items.empty()) {
    document.emplace_back(std::move(list));
  }
  document.emplace_back(Paragraph{gate_summary(gate)});
}

} // namespace callcost
