#pragma once

// Hands pages and charts to report/draw/, the Python that draws them.

#include "report/page/page.hpp"
#include "system/files.hpp"

namespace callcost {

// Fails now, rather than after the work whose result was to be drawn.
void require_matplotlib();

std::string draw_html(const std::vector<Page>& pages);
std::string draw_svg(const Chart& chart, const std::string& subtitle);

} // namespace callcost
