#pragma once

#include "read/cubin.hpp"
#include "read/listing.hpp"
#include "read/reach.hpp"

namespace callcost {

// `listing` is that of the same cubin. Throws if either lacks the kernel.
Code read_code(const Cubin& cubin, const Listing& listing, const std::string& kernel_symbol);

// Sets the kernel's code and its stack, and its own spill figures where it has none. Those stay
// unknown where a spill cannot be told from a variable.
void add_machine_code(const Cubin& cubin, const Listing& listing, Kernel& kernel);

} // namespace callcost
