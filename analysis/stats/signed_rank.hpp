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

// The mean without the lowest and the highest fifth. Event timers tick coarsely, so a median
// would jump between ticks; a plain mean would follow every interruption.
double trimmed_mean(std::vector<double> values);

// For values too few to trim.
double median(std::vector<double> values);

} // namespace callcost
