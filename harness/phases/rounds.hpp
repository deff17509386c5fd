#pragma once

#include "model/phases.hpp"

namespace callcost {

// Starts each candidate once a round, in balanced order, and verifies every output. One that
// crashes, hangs or is wrong sits out the rest.
void run_phases(const PhasesJob& job);

} // namespace callcost
