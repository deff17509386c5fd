#pragma once

// Whether a variant's machine code is what its boundary asked for. The rewriter reads C++ without
// knowing its types, and the compiler may ignore a qualifier, so neither is trusted.

#include "model/experiment.hpp"
#include "model/function_lines.hpp"
#include "model/kernel.hpp"

namespace callcost {

// The kernel that the variant launches. Throws if the choice is ambiguous.
Kernel entry_of(const VariantSpec& spec, std::vector<Kernel> kernels);

struct CallCheck {
  bool calls_callee = false; // any function that is behind the boundary
  bool lost_call = false;    // the boundary must call, and the code does not, or not always
  std::optional<std::string> failure; // why the variant is not what its name says
};

// `reached` has the kernel, and each function that it may call.
CallCheck check_calls(const VariantSpec& spec, const std::vector<CalleeBody>& bodies,
                      const Kernel& kernel, const std::vector<FunctionLines>& reached);

} // namespace callcost
