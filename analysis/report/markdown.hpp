#pragma once

#include "report/document.hpp"

namespace callcost {

// Renders GitHub's Markdown. Every string stays text: none can open a tag, a link or another cell.
std::string render_markdown(const Document& document);

} // namespace callcost
