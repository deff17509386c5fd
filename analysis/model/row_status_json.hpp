#pragma once

#include "model/json.hpp"
#include "model/row_status.hpp"

namespace callcost {

// An unknown word reads as the first entry, so that one must claim nothing.
NLOHMANN_JSON_SERIALIZE_ENUM(RowStatus, {{RowStatus::failed, "failed"},
                                         {RowStatus::measured, "measured"},
                                         {RowStatus::unavailable, "unavailable"},
                                         {RowStatus::wrong, "wrong"}})

} // namespace callcost
