#pragma once

#include "read/cubin.hpp"

#include <unordered_set>

namespace callcost {

// The kernels whose stated stack may leave something out, and which read/stack_depth.hpp should
// therefore look at. Disassembly takes a thousand times as long as this glance at the raw
// instructions, which errs only towards doubt.
std::unordered_set<std::string_view> kernels_with_doubtful_stack(const Cubin& cubin);

} // namespace callcost
