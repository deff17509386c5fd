#pragma once

// ptxas leaves recursion and alloca out of a kernel's stack size, and says so only under -G. nvlink
// notices recursion, but not alloca. So the machine code has to tell.

#include "read/cubin.hpp"
#include "read/listing.hpp"

namespace callcost {

// Follows the stack pointer through all that the kernel reaches. Empty where the cubin's own figure
// covers that. Throws if the listing lacks the kernel.
std::optional<UnboundedStack> find_unbounded_stack(const Cubin& cubin, const Listing& listing,
                                                   const std::string& kernel_symbol);

} // namespace callcost
