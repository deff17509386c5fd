#pragma once

#include "host/result.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

namespace callcost {

Document host_document(const HostResult& result, bool is_recorded);

// Three digits and their unit.
std::string format_brief_time(const std::optional<double>& time_ns);

Page host_page(const HostResult& result);

} // namespace callcost
