#pragma once

// The best of many trials is partly the luckiest. So it is built in whole, and measured afresh.

#include "tune/trial_timer.hpp"

namespace callcost {

// The trial gets the fresh figures. `timer` is null with no GPU. Further rounds of runs must fit in
// `seconds`.
Advice confirm_winner(Trial& winner, const TuneSettings& settings, AuditSetup& setup,
                      Rebuilder& rebuilder, const ProjectSources& sources, TrialTimer* timer,
                      double seconds);

} // namespace callcost
