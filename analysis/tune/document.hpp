#pragma once

#include "audit/document.hpp"

namespace callcost {

// Unless `shows_all`, the document has only the trials that matter most.
Document tune_document(const Audit& audit, bool shows_all, bool is_recorded);
Page tune_page(const Audit& audit);

// As in "0.43 of the code". `ratio` is to as-built.
std::string gain_of(Goal goal, double ratio);

// The parts that the text and the page share.
std::string tune_opening(const Audit& audit, bool is_recorded);
// Null if there is none.
const AuditedBuild* recommended_build(const Audit& audit);
std::string tune_outcome(const Audit& audit);
void add_trials(const Audit& audit, bool shows_all, Document& document);
void add_winner(const Audit& audit, bool shows_all, Document& document);
// The edits of the recommended build, and the winners that did not hold up.
void add_tune_advice(const Audit& audit, Document& document);
// The build's time over as-built's, or that of the build whose machine code it has.
std::optional<double> time_ratio_of(const Audit& audit, const AuditedBuild& build);

} // namespace callcost
