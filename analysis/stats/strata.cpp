#include "stats/strata.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace callcost {
namespace {

// The launches in order of duration, with running sums from which any stretch's figures follow.
class SortedLaunches {
public:
  explicit SortedLaunches(std::span<const double> durations_ns) : order_(durations_ns.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t index) { return durations_ns[index]; });
    for (const auto index : order_) {
      const double duration = durations_ns[index];
      time_ns_.push_back(time_ns_.back() + duration);
      weighted_log_.push_back(weighted_log_.back() + duration * std::log(duration));
    }
  }

  // How much a cut lessens the stretch's variance of log durations, with each weighted by its time.
  [[nodiscard]] double gain_of_cut(std::size_t first, std::size_t cut, std::size_t end) const {
    const double gap = mean_log(cut, end) - mean_log(first, cut);
    return gap * gap * time_ns(first, cut) * time_ns(cut, end) / time_ns(first, end);
  }

  // The sample is the launch in the middle of the stretch's time.
  [[nodiscard]] Stratum stratum(std::size_t first, std::size_t end) const {
    const auto past = std::ranges::upper_bound(time_ns_, (time_ns_[first] + time_ns_[end]) / 2);
    return {order_[static_cast<std::size_t>(past - time_ns_.begin()) - 1], time_ns(first, end)};
  }

private:
  [[nodiscard]] double time_ns(std::size_t first, std::size_t end) const {
    return time_ns_[end] - time_ns_[first];
  }
  [[nodiscard]] double mean_log(std::size_t first, std::size_t end) const {
    return (weighted_log_[end] - weighted_log_[first]) / time_ns(first, end);
  }

  std::vector<std::size_t> order_;
  std::vector<double> time_ns_{0};
  std::vector<double> weighted_log_{0};
};

TimedCandidate sum_of(std::span<const Term> terms, std::size_t index, double constant_ns) {
  TimedCandidate sum = terms[0].candidates[index];
  auto& timer = sum.timer.emplace(Timer{.is_dithered = true});
  for (auto& load : sum.samples_ns) {
    std::ranges::fill(load, constant_ns);
  }
  for (const auto& [candidates, weight, overhead_ns] : terms) {
    const auto& own = candidates[index];
    sum.is_identical &= own.is_identical;
    timer.tick_ns += weight * own.timer.value().tick_ns;
    timer.empty_launch_ns += weight * own.timer.value().empty_launch_ns;
    timer.is_dithered &= own.timer.value().is_dithered;
    sum.samples_ns.resize(std::min(sum.samples_ns.size(), own.samples_ns.size()));
    for (std::size_t load = 0; load < sum.samples_ns.size(); ++load) {
      auto& readings = sum.samples_ns[load];
      readings.resize(std::min(readings.size(), own.samples_ns[load].size()));
      for (std::size_t round = 0; round < readings.size(); ++round) {
        readings[round] += weight * std::max(own.samples_ns[load][round] - overhead_ns, 1.0);
      }
    }
  }
  return sum;
}

} // namespace

std::vector<Stratum> strata_of(std::span<const double> durations_ns, std::size_t most) {
  if (durations_ns.empty()) {
    return {};
  }
  const SortedLaunches launches(durations_ns);
  std::vector<std::size_t> cuts{0, durations_ns.size()};
  while (cuts.size() <= std::min(most, durations_ns.size())) {
    std::pair<double, std::size_t> best{-1, 0};
    for (std::size_t part = 1; part < cuts.size(); ++part) {
      for (auto cut = cuts[part - 1] + 1; cut < cuts[part]; ++cut) {
        best = std::max(best, {launches.gain_of_cut(cuts[part - 1], cut, cuts[part]), cut});
      }
    }
    cuts.insert(std::ranges::upper_bound(cuts, best.second), best.second);
  }
  std::vector<Stratum> strata;
  for (std::size_t part = 1; part < cuts.size(); ++part) {
    strata.push_back(launches.stratum(cuts[part - 1], cuts[part]));
  }
  std::ranges::stable_sort(strata, std::greater(), &Stratum::total_ns);
  return strata;
}

std::vector<TimedCandidate> weighted_sum(std::span<const Term> terms, double constant_ns) {
  std::vector<TimedCandidate> sums;
  sums.reserve(terms[0].candidates.size());
  for (std::size_t index = 0; index < terms[0].candidates.size(); ++index) {
    sums.push_back(sum_of(terms, index, constant_ns));
  }
  return sums;
}

} // namespace callcost
