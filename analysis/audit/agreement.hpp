#pragma once

// Whether the audit's as-built is the user's own binary. If it is not, every other build is a
// change to some other program.

#include "audit/result.hpp"
#include "project/build_runner.hpp"

namespace callcost {

// Sets Audit::agrees_with_binary and its detail.
void check_agreement(const BuildRunner& build_runner, const Target& target, Audit& audit);

} // namespace callcost
