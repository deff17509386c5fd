#include "phases/findings.hpp"

#include "stats/signed_rank.hpp"
#include "stats/verdicts.hpp"

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

double wall_of(const PhaseTimes& times) { return times.wall_ns; }

// Each process is one observation with one reading.
template <typename TimeOf> TimedCandidate as_candidate(const ApiRow& row, TimeOf time_of) {
  TimedCandidate timed{.name = row.name};
  for (const auto& run : row.runs) {
    timed.samples_ns.push_back({std::max(time_of(run), 1.0)});
  }
  return timed;
}

std::optional<PhaseIntervals> intervals_of(const ApiRow& row) {
  const auto interval = [&](auto time_of) -> std::optional<std::array<double, 2>> {
    const auto timing = compare({as_candidate(row, time_of)}, 0, 0).timing;
    if (!timing) {
      return std::nullopt;
    }
    // The typical run is chosen by its wall time, so one of its phases can lie further out.
    const double typical = time_of(*row.typical);
    return std::array{std::min(timing->low_ns, typical), std::max(timing->high_ns, typical)};
  };
  const auto wall = interval(wall_of);
  if (!wall) {
    return std::nullopt;
  }
  PhaseIntervals intervals{*wall};
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    intervals.phases_ns[phase] =
        *interval([phase](const PhaseTimes& times) { return times.phases_ns[phase]; });
  }
  return intervals;
}

std::optional<Ratio> wall_ratio(const ApiRow& row, const ApiRow& baseline) {
  return compare_once(as_candidate(row, wall_of), as_candidate(baseline, wall_of));
}

bool are_comparable(const ApiRow& one, const ApiRow& other) {
  return one.typical && other.typical && one.workload == other.workload &&
         one.hardware == other.hardware;
}

void conclude_row(ApiRow& row, std::optional<double> plain_loop_ns) {
  row.typical = typical_run(row.runs);
  row.intervals = intervals_of(row);
  if (row.steady_samples_ns.empty()) {
    return;
  }
  const double wall_ns = row.typical->wall_ns;
  const double kernel_ns = median(row.steady_samples_ns);
  row.steady_kernel_ns = kernel_ns;
  row.overhead_in_kernels = (wall_ns - row.typical->phases_ns[kernel_phase]) / kernel_ns;
  if (plain_loop_ns) {
    row.payback_runs = runs_to_pay_back(wall_ns, kernel_ns, *plain_loop_ns);
  }
}

} // namespace

PhaseTimes typical_run(std::vector<PhaseTimes> runs) {
  std::ranges::sort(runs, {}, &PhaseTimes::wall_ns);
  const std::size_t cut = runs.size() / 5;
  const auto kept = std::span(runs).subspan(cut, runs.size() - 2 * cut);
  const auto count = static_cast<double>(kept.size());
  PhaseTimes mean;
  for (const auto& run : kept) {
    mean.wall_ns += run.wall_ns / count;
    for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
      mean.phases_ns[phase] += run.phases_ns[phase] / count;
    }
  }
  return mean;
}

// The least n for which wall + (n - 1) x kernel <= n x loop.
std::optional<std::uint64_t> runs_to_pay_back(double wall_ns, double kernel_ns, double loop_ns) {
  if (kernel_ns >= loop_ns) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(
      std::max(1.0, std::ceil((wall_ns - kernel_ns) / (loop_ns - kernel_ns))));
}

void conclude_phases(PhasesResult& result) {
  for (auto& row : result.apis) {
    if (row.status != Status::measured) {
      continue;
    }
    conclude_row(row, find_named(result.workloads, row.workload)->plain_loop_ns);
    const auto& baseline = *std::ranges::find_if(
        result.apis, [&](const ApiRow& other) { return are_comparable(row, other); });
    if (&baseline != &row) {
      row.ratio = wall_ratio(row, baseline);
    }
  }
}

std::vector<ComparableRows> comparison_groups(const PhasesResult& result) {
  std::vector<ComparableRows> groups;
  for (const auto& row : result.apis) {
    const auto group = std::ranges::find_if(
        groups, [&](const ComparableRows& rows) { return are_comparable(row, *rows.front()); });
    if (group != groups.end()) {
      group->push_back(&row);
    } else if (row.typical) {
      groups.push_back({&row});
    }
  }
  return groups;
}

std::optional<PhaseGap> telling_gap(const ComparableRows& rows) {
  const auto by_wall = [](const ApiRow* row) { return row->typical->wall_ns; };
  const auto cuda = std::ranges::find(rows, "cuda", &ApiRow::api);
  const auto shader = std::ranges::find(rows, "vulkan", &ApiRow::api);
  const auto [faster, slower] = std::ranges::minmax(
      cuda != rows.end() && shader != rows.end() ? ComparableRows{*cuda, *shader} : rows, {},
      by_wall);
  const auto ratio = wall_ratio(*slower, *faster);
  if (!ratio || ratio->verdict != Verdict::slower) {
    return std::nullopt;
  }
  ByPhase<double> gaps{};
  std::ranges::transform(slower->typical->phases_ns, faster->typical->phases_ns, gaps.begin(),
                         std::minus());
  return PhaseGap{slower, faster,
                  static_cast<std::size_t>(std::ranges::max_element(gaps) - gaps.begin())};
}

} // namespace callcost
