#pragma once

#include "experiment/cluster/shard.hpp"
#include "experiment/matrix.hpp"

namespace callcost {

// The options that the user gave, by name, each with its values. A flag has none.
using GivenOptions = std::map<std::string, std::vector<std::string>>;

// The options of `run` with which another machine does the same work.
std::vector<std::string> forwarded(const GivenOptions& given);

Identity identity_of(const MatrixSettings& settings, const GivenOptions& given);

} // namespace callcost
