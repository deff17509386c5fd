#pragma once

// The SASS of several variants side by side, as text and for the page.

#include "model/marked_code.hpp"
#include "report/document.hpp"

#include <utility>

namespace callcost {

// One line of each listing. A side is null where it has no line for the row.
using AlignedRow = std::pair<const MarkedLine*, const MarkedLine*>;

// Every line of both listings, in order, with as many equal opcodes side by side as can be.
// Registers differ between builds, so they are not compared.
std::vector<AlignedRow> align(const std::vector<MarkedLine>& left,
                              const std::vector<MarkedLine>& right);

Document sass_document(const MarkedCode& left, const MarkedCode& right);

// The excerpts side by side, with their source lines in one list.
CodeView code_view(const std::vector<Excerpt>& excerpts);

} // namespace callcost
