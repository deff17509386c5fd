#pragma once

#include "model/experiment.hpp"

namespace callcost {

// How a kernel's demangled parameters disagree with the experiment's arguments, if they do. An int
// passed for a float has the right size, so nothing later would notice. Structs are not looked
// into, and an extern "C" kernel's name shows no parameters.
std::optional<std::string> signature_mismatch(const std::string& kernel_name,
                                              const std::vector<Argument>& arguments);

} // namespace callcost
