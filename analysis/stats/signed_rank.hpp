#pragma once

#include <span>
#include <vector>

namespace callcost {

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// The Hodges-Lehmann centre with Wilcoxon's exact interval. It assumes only that the values are
// independent and symmetric about the centre, which shuffling makes true of identical code.
// The bounds are infinite where there are too few values for that risk.
Estimate signed_rank_estimate(std::span<const double> values, double risk);

// How many times too narrow that interval is for values in which each resembles the one before, as
// while a GPU's clocks drift. It is 1 where their ranks show no such likeness.
double serial_widening(std::span<const double> values);

double median(std::vector<double> values);

} // namespace callcost
