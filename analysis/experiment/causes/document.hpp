#pragma once

// What --explain found. Each add_ function adds nothing for variants that were not explained.

#include "experiment/result.hpp"
#include "report/document.hpp"

namespace callcost {

// For the text: the causes, counters and remedies of the whole run.
void add_explanations(Document& document, const RunResult& result);

// For the page: a chart of one group's causes.
void add_cause_chart(Document& document, const GroupSummary& group,
                     const std::vector<const Variant*>& variants);

// For the page: the counters of one group's variants.
void add_counters(Document& document, const std::vector<const Variant*>& variants);

// Whether any counter was read, so that their legend is needed.
bool has_counters(const RunResult& result);

// For the page: the shares and the best remedy of each variant, then every remedy that was tried.
void add_remedies(Document& document, const std::vector<const Variant*>& variants);

Paragraph cause_legend();

} // namespace callcost
