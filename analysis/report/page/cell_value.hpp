#pragma once

#include <optional>
#include <string_view>

namespace callcost {

// The value by which a cell of figures sorts, a time in ns. It is the final figure
// of "(24) 62" and of "24 → 62", and the sum of "0+60" and of "8/16". Empty for "?" or a word.
std::optional<double> value_of_cell(std::string_view cell);

} // namespace callcost
