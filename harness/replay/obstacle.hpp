#pragma once

#include <stdexcept>

namespace callcost {

// Why a launch cannot be replayed faithfully. The text completes "it was not timed by replay,
// because".
struct Obstacle : std::runtime_error {
  using runtime_error::runtime_error;
};

} // namespace callcost
