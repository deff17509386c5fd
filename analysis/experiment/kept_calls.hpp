#pragma once

// Whether a variant's machine code is what its boundary asked for.

#include "model/experiment.hpp"
#include "model/kernel.hpp"

namespace callcost {

// The one of them that the variant launches. Throws if that is not clear.
Kernel entry_of(const VariantSpec& spec, std::vector<Kernel> kernels);

// Any function that is behind the boundary.
bool calls_callee(const VariantSpec& spec, const Code& code);

// Each that the kernel calls, and in the boundary's way.
bool keeps_its_call(const VariantSpec& spec, const Code& code);

} // namespace callcost
