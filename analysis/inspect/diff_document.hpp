#pragma once

#include "inspect/diff.hpp"
#include "metrics/figures.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"
#include "report/short_names.hpp"

namespace callcost {

struct Comparison {
  const Diff& diff;
  const GateResult* gate = nullptr;
  std::size_t most = 0; // rows to show of each status; 0 for all
};

std::string status_word(Pair::Status status);

// "registers 24 → 102, occupancy 100% → 25%"
std::string describe_change(const Pair& pair);

Document comparison_document(const Comparison& comparison);

// Its parts.
std::set<std::string> names_in(const Diff& diff);
std::string count_changes(const Diff& diff);
std::vector<Column> change_columns();
std::vector<std::string> change_row(const Pair& pair, const ShortNames& names);
std::string code_change(const Pair& pair); // empty unless the machine code differs
void add_notice_changes(Document& document, const Comparison& comparison);

// Every kernel, with bare figures and whole names, for CSV.
Table comparison_table(const Comparison& comparison);

std::string comparison_json(const Comparison& comparison);

// SARIF 2.1.0: an error for each breach, and a note for each kernel that is not unchanged.
std::string comparison_sarif(const Comparison& comparison);

Page comparison_page(const Comparison& comparison);

} // namespace callcost
