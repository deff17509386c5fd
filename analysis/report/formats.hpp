#pragma once

// The formats in which any document can be printed, by the names that --format takes.

#include "report/document.hpp"

namespace callcost {

// The first format is the default.
std::vector<std::string> document_formats();

std::string render_as(const std::string& format, const Document& document);

} // namespace callcost
