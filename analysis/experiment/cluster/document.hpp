#pragma once

#include "experiment/result.hpp"
#include "report/document.hpp"

#include <functional>

namespace callcost {

// Calls `tables_of` for each part of the result whose times can be read against each other, and
// says which shard that is. Where nothing was timed, the whole result is one part.
Document by_shard(const RunResult& result,
                  const std::function<Document(const RunResult&)>& tables_of);

} // namespace callcost
