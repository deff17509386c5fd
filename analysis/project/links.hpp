#pragma once

// The links that a build does not spell out.

#include "model/project.hpp"

namespace callcost {

// With the flags of that unit which nvcc also wants at a link, and no inputs yet.
BuildStep link_like(const BuildStep& unit);

// Where nvcc links the program, it runs the device link on the way. This makes it a step.
void add_device_link(Target& target);

// Gives a step that was for LTO the flags for machine code.
void remove_lto(std::vector<Flag>& flags);

} // namespace callcost
