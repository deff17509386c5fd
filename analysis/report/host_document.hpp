#pragma once

#include "model/host_result.hpp"
#include "report/document.hpp"

namespace callcost {

Document host_document(const HostResult& result, bool is_recorded);

} // namespace callcost
