#pragma once

// Times candidates against each other, and emits the readings.

#include "model/job.hpp"
#include "schedule/scheduler.hpp"

namespace callcost {

// Adds the control to `candidates`, and announces them all.
std::vector<TimedCandidate> open_trial(std::vector<Candidate>& candidates,
                                       const std::optional<Timer>& timer);

// `disturbances` says what may be spoiling the times just now, each with its remedy.
void run_trial(Bench& bench, std::vector<TimedCandidate>& timed, const SamplingBudget& budget,
               const std::function<std::vector<std::string>()>& disturbances);

} // namespace callcost
