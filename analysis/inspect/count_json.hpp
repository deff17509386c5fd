#pragma once

#include "model/json.hpp"

#include <cstdint>
#include <limits>

namespace callcost {

inline constexpr std::int64_t largest_figure = std::numeric_limits<std::uint32_t>::max();

inline bool is_count(const Json& value, std::int64_t least = 0,
                     std::int64_t most = largest_figure) {
  return value.is_number_integer() && value >= least && value <= most;
}

} // namespace callcost
