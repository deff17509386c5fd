#pragma once

#include <random>
#include <vector>

namespace callcost {

using Random = std::mt19937_64;

// Orders from a Williams design. Over one cycle each item takes each place equally often, and
// follows each other item equally often, so neither drift nor what the last kernel left in the
// cache favours one. Each cycle shuffles the items and the rows afresh.
class BalancedOrder {
public:
  BalancedOrder(std::vector<std::size_t> items, Random& random);

  std::vector<std::size_t> next();
  [[nodiscard]] std::size_t cycle_length() const;

private:
  std::vector<std::size_t> items_;
  std::vector<std::size_t> rows_left_;
  Random& random_;
};

} // namespace callcost
