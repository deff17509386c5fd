#pragma once

#include "read/log_places.hpp"

namespace callcost {

// A log does not say who calls whom. This bounds what each kernel's callees spill by the functions
// that it may reach, and finds the stacks from which ptxas has left a callee's frame out.
void add_callees(const std::vector<PlacedFunction>& functions, std::vector<PlacedKernel>& kernels);

} // namespace callcost
