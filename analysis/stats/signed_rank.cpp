#include "stats/signed_rank.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace callcost {
namespace {

// The rank, from each end, of the Walsh average that bounds the interval; 0 if none does.
std::size_t bounding_rank(std::size_t count, double risk) {
  std::vector<double> chance_of_sum(count * (count + 1) / 2 + 1);
  chance_of_sum[0] = 1;
  for (std::size_t rank = 1; rank <= count; ++rank) {
    for (std::size_t sum = rank * (rank + 1) / 2 + 1; sum-- > 0;) {
      chance_of_sum[sum] = (chance_of_sum[sum] + (sum >= rank ? chance_of_sum[sum - rank] : 0)) / 2;
    }
  }
  std::size_t sums = 0;
  double tail = chance_of_sum[0];
  while (tail <= risk / 2) {
    tail += chance_of_sum[++sums];
  }
  return sums;
}

} // namespace

Estimate signed_rank_estimate(std::span<const double> values, double risk) {
  std::vector<double> averages;
  for (std::size_t first = 0; first < values.size(); ++first) {
    for (std::size_t second = first; second < values.size(); ++second) {
      averages.push_back((values[first] + values[second]) / 2);
    }
  }
  std::ranges::sort(averages);
  const std::size_t count = averages.size();
  const double centre = (averages.at((count - 1) / 2) + averages[count / 2]) / 2;
  const std::size_t cut = bounding_rank(values.size(), risk);
  if (cut == 0) {
    constexpr double unbounded = std::numeric_limits<double>::infinity();
    return {centre, -unbounded, unbounded};
  }
  return {centre, averages[cut - 1], averages[count - cut]};
}

double serial_widening(std::span<const double> values) {
  double previous = 0;
  double products = 0;
  double squares = 0;
  for (const double value : values) {
    // Centred on zero, with ties sharing their rank.
    double rank = 0;
    for (const double other : values) {
      rank += (other < value ? 1 : 0) - (other > value ? 1 : 0);
    }
    products += rank * previous;
    squares += rank * rank;
    previous = rank;
  }
  // The variance of a mean grows by (1 + r) / (1 - r) where neighbours are correlated by r.
  return products > 0 ? std::sqrt((squares + products) / (squares - products)) : 1;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values[values.size() / 2]) / 2;
}

} // namespace callcost
