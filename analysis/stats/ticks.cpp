#include "stats/ticks.hpp"

#include "stats/signed_rank.hpp"

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

// Both ends of a reading may be rounded to a nanosecond, so equal ticks can read this far apart.
constexpr double rounding_ns = 2;

// Where launches begin anywhere within a tick, a quarter of the readings miss their length's
// median. Where they begin in step with it, only those of the lengths next to a tick's edge do.
constexpr double least_dithered_share = 0.2;

} // namespace

double smallest_step_ns(std::vector<double> readings_ns) {
  readings_ns.push_back(0);
  std::ranges::sort(readings_ns);
  double smallest = 0;
  auto next = readings_ns.begin();
  for (const double reading : readings_ns) {
    while (next != readings_ns.end() && *next <= reading + rounding_ns) {
      ++next;
    }
    if (next != readings_ns.end() && (smallest == 0 || *next - reading < smallest)) {
      smallest = *next - reading;
    }
  }
  return smallest;
}

Timer timer_from(const SamplesNs& readings_by_length) {
  std::vector<double> all;
  double off_median = 0;
  for (const auto& readings : readings_by_length) {
    all.insert(all.end(), readings.begin(), readings.end());
    const double usual = median(readings);
    for (const double reading : readings) {
      off_median += std::abs(reading - usual) > rounding_ns ? 1 : 0;
    }
  }
  const double tick_ns = smallest_step_ns(all);
  return {tick_ns, off_median >= least_dithered_share * static_cast<double>(all.size()),
          trimmed_mean(readings_by_length.at(0), tick_ns)};
}

double trimmed_mean(std::span<const double> readings_ns, double tick_ns) {
  std::vector<double> sorted(readings_ns.begin(), readings_ns.end());
  std::ranges::sort(sorted);
  const std::size_t cut = sorted.size() / 5;
  const double low = sorted.at(cut) - tick_ns - rounding_ns;
  const double high = sorted[sorted.size() - 1 - cut] + tick_ns + rounding_ns;
  double sum = 0;
  double count = 0;
  for (const double reading : sorted) {
    if (low <= reading && reading <= high) {
      sum += reading;
      ++count;
    }
  }
  return sum / count;
}

} // namespace callcost
