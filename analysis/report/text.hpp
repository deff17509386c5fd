#pragma once

#include "report/document.hpp"

#include <string_view>

namespace callcost {

inline constexpr std::size_t text_columns = 100;

// Renders for a terminal, within text_columns. Prose wraps, and so do a table's widest text cells.
std::string render_text(const Document& document);

bool fits_unwrapped(const Table& table);

} // namespace callcost
