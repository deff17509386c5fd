#pragma once

// The steps that the host compiler takes.

#include "recipe.hpp"

namespace callcost {

// Builds a workload's inputs and references.
Step host_code_step(const Recipe& recipe, const Toolkit& toolkit);

// Builds a variant for the CPU, and disassembles it.
std::vector<Step> cpu_steps(const Recipe& recipe, const Toolkit& toolkit);

} // namespace callcost
