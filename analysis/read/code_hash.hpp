#pragma once

#include "read/cubin.hpp"
#include "read/listing.hpp"

namespace callcost {

// Hashes the encoded instructions, the kernel's register count, and the constants and initialised
// data that the code names. No symbol's name enters it but those of the runtime's functions.
std::string hash_code(const Cubin& cubin, const std::vector<const Function*>& reached);

} // namespace callcost
