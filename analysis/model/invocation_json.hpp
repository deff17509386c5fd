#pragma once

#include "model/json.hpp"
#include "model/saved_result.hpp"

namespace callcost {

CALLCOST_JSON_FIELDS(Invocation, arguments, system)

} // namespace callcost
