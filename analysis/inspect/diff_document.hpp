#pragma once

#include "inspect/diff.hpp"
#include "inspect/gate.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"
#include "report/short_names.hpp"

namespace callcost {

struct DiffReport {
  const Diff& diff;
  const GateResult* gate = nullptr;
  std::size_t most = 0; // rows to show of each status; 0 for all
};

std::string status_word(Pair::Status status);

// "regs 24 → 102, occupancy 100% → 25%"
std::string describe_change(const Pair& pair);

Document diff_document(const DiffReport& report);

// The parts of diff's document.
std::set<std::string> names_in(const Diff& diff);
std::string count_changes(const Diff& diff);
Table change_table(const std::vector<const Pair*>& pairs, const ShortNames& names);
std::string code_change(const Pair& pair); // empty unless the machine code differs
void add_notice_changes(Document& document, const DiffReport& report);

// Every kernel, with bare figures and whole names, for CSV.
Table diff_table(const DiffReport& report);

std::string diff_json(const DiffReport& report);

// SARIF 2.1.0: an error for each breach, and a note for each kernel that is not unchanged.
std::string diff_sarif(const DiffReport& report);

Page diff_page(const DiffReport& report);

} // namespace callcost
