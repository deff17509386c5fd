#pragma once

#include "experiment/result.hpp"
#include "report/document.hpp"

namespace callcost {

// The causes and remedies of the variants that have them.
void add_explanations(Document& document, const RunResult& result);

// Its parts. A row needs a variant that has a cause and a ratio.
Table cause_table();
std::vector<std::string> cause_row(const Variant& variant);
Paragraph cause_legend();
std::string best_advice(const Variant& variant);

} // namespace callcost
