#pragma once

#include "model/marked_code.hpp"

#include <utility>

namespace callcost {

// Null where one side has nothing for the row.
using AlignedRow = std::pair<const MarkedLine*, const MarkedLine*>;

// Every line of both, in order, with as many equal opcodes side by side as can be. Registers differ
// between builds, so they are not compared.
std::vector<AlignedRow> align(const std::vector<MarkedLine>& left,
                              const std::vector<MarkedLine>& right);

} // namespace callcost
