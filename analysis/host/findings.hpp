#pragma once

// From the samples of one host boundary to its figures.

#include "host/result.hpp"

namespace callcost {

// What one fresh process reports about itself.
struct ProcessReport {
  double first_call_ns = 0;
  double warm_up_ns = 0;
  bool is_settled = false;
  double lost_share = 0; // of its time, to other programs
  std::optional<std::int64_t> compilations;
  std::int64_t compilations_while_timed = 0;
};

struct HostSamples {
  std::vector<std::uint64_t> sizes; // 0, the empty call, comes first
  // For each size the plain call and then the boundary, and last the control. Times of one call.
  std::vector<TimedCandidate> candidates;
  std::vector<ProcessReport> runs;   // one for each process
  std::vector<double> cold_first_ns; // from processes whose cache on disk was empty
};

// Fills in the row's figures, and gives the warnings about them.
std::vector<std::string> conclude_boundary(HostBoundary& row, const HostSamples& samples);

// The size from which on the row's whole interval lies under the baseline's.
std::optional<std::uint64_t> leads_from(const HostBoundary& row, const HostBoundary& baseline);

} // namespace callcost
