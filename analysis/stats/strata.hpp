#pragma once

// A kernel's launches can differ, and only a few are replayed. These choose the few, and add their
// readings up to those of all.

#include "model/timing.hpp"

#include <span>

namespace callcost {

// Launches of like duration, and the one that stands for them.
struct Stratum {
  std::size_t sample = 0; // an index into the durations
  double total_ns = 0;
};

// Parts the launches into at most `most` strata, the one with most time first. The cuts go where
// durations differ most, with each launch counted by its time.
std::vector<Stratum> strata_of(std::span<const double> durations_ns, std::size_t most);

// Candidates that were timed together, and how much they count in a sum.
struct Term {
  std::vector<TimedCandidate> candidates;
  double weight = 1;
  double overhead_ns = 0; // taken off each reading first
};

// Adds the terms reading by reading, over the observations that a candidate has in all of them. The
// terms list the same candidates, and each has a timer.
std::vector<TimedCandidate> weighted_sum(std::span<const Term> terms, double constant_ns = 0);

} // namespace callcost
