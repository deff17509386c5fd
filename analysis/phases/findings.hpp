#pragma once

#include "phases/result.hpp"

namespace callcost {

// The mean of the runs that are left without the fastest and the slowest fifth. Every phase is
// taken from the same runs, so they still add up to the wall time, as five medians would not.
PhaseTimes typical_run(std::vector<PhaseTimes> runs);

// How many kernel runs it takes before the whole job is no slower than as many plain loops.
// Empty where the kernel is not the faster.
std::optional<std::uint64_t> runs_to_pay_back(double wall_ns, double kernel_ns, double loop_ns);

// Fills in, from the samples, each measured row's times, intervals, ratio and pay-back.
void conclude_phases(PhasesResult& result);

// The rows of one workload on one piece of hardware, which alone may be compared.
using ComparableRows = std::vector<const ApiRow*>;
std::vector<ComparableRows> comparison_groups(const PhasesResult& result);

// Two comparable rows whose wall times are told apart.
struct PhaseGap {
  const ApiRow* slower;
  const ApiRow* faster;
  std::size_t phase; // that differs most in the faster one's favour
};

// Compares the first CUDA row with the Vulkan shader, or else the slowest row with the fastest.
std::optional<PhaseGap> telling_gap(const ComparableRows& rows);

} // namespace callcost
