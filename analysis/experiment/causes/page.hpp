#pragma once

// What --explain found for the variants of one group. Each adds nothing where it found nothing.

#include "experiment/result.hpp"
#include "report/document.hpp"

namespace callcost {

void add_cause_chart(Document& document, const GroupSummary& group,
                     const std::vector<const Variant*>& variants);

// The shares and the best remedy of each variant, then every remedy that was tried.
void add_remedies(Document& document, const std::vector<const Variant*>& variants);

} // namespace callcost
