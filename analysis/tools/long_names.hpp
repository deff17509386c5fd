#pragma once

#include "model/inventory.hpp"

namespace callcost {

// Demangles with c++filt the names that are too long for the C++ runtime, as those of CUTLASS and
// Thrust are. One that is too much for c++filt as well stays mangled.
void demangle_long_names(std::vector<Entry>& entries);

// Makes entries of kernels, with their long names demangled.
std::vector<Entry> entries_of(std::vector<Kernel> kernels, const std::string& source);

} // namespace callcost
