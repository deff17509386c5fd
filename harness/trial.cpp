#include "trial.hpp"

#include "events.hpp"
#include "model/names.hpp"

#include <set>

namespace callcost {

std::vector<TimedCandidate> open_trial(std::vector<Candidate>& candidates,
                                       const std::optional<Timer>& timer) {
  std::vector<TimedCandidate> timed;
  for (const auto& candidate : candidates) {
    const auto* baseline = find_named(candidates, candidate.baseline);
    timed.push_back({candidate.name,
                     static_cast<std::size_t>((baseline != nullptr ? baseline : &candidate) -
                                              candidates.data()),
                     baseline != nullptr && candidate.is_identical,
                     {},
                     timer});
  }
  candidates.push_back(candidates[add_control(timed)]);
  emit({.kind = EventKind::candidates, .candidates = timed});
  return timed;
}

void run_trial(Bench& bench, std::vector<TimedCandidate>& timed, const SamplingBudget& budget,
               const std::function<std::vector<std::string>()>& disturbances) {
  // A fresh order each time: a fixed one would repeat its accidents in every run.
  Random random(std::random_device{}());
  std::set<std::string> warned;
  std::size_t loads = 0;
  sample(bench, timed, budget, random, [&](const ObservationNs& load) {
    emit({.kind = EventKind::load, .load_ns = load});
    if (++loads % 6 != 0) {
      return;
    }
    for (const auto& disturbance : disturbances()) {
      if (warned.insert(disturbance).second) {
        emit({.kind = EventKind::warning, .message = disturbance});
      }
    }
  });
}

} // namespace callcost
