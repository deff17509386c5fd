#pragma once

#include "phases/findings.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

namespace callcost {

inline constexpr ByPhase<const char*> phase_titles{"set-up", "copy in", "kernel", "copy out",
                                                   "release"};

Document phases_document(const PhasesResult& result, bool is_recorded);

std::string heading_of(const ComparableRows& rows);

Page phases_page(const PhasesResult& result);

} // namespace callcost
