#pragma once

#include "host/result.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

namespace callcost {

Document host_document(const HostResult& result, bool is_recorded);

Page host_page(const HostResult& result);

} // namespace callcost
