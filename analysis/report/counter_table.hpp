#pragma once

#include "model/counters.hpp"
#include "report/document.hpp"

namespace callcost {

struct CountedRow {
  std::string label;
  Counters counters;
  std::optional<Counters> baseline; // counts and bytes are also shown as multiples of its own
};

// Adds a table with a column for each counter that any row has, and a sentence for each distinct
// reason that a counter is missing. `subject` heads the column of labels.
void add_counter_table(Document& document, const std::string& subject,
                       const std::vector<CountedRow>& rows);

Paragraph counter_legend();

} // namespace callcost
