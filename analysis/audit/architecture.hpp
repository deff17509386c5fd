#pragma once

// The toolkit and the architecture that an audit is for.

#include "audit/result.hpp"
#include "project/build_runner.hpp"

namespace callcost {

// That of the target's own nvcc. Steps that name it without a folder get its whole path.
Toolkit toolkit_of(Target& target);

struct ArchitectureRequest {
  std::string named;         // by the user, or empty
  std::optional<Device> gpu; // where the builds are to be timed
};

// Sets Audit::arch. A target that makes no machine code for it is changed to, with a warning.
void choose_architecture(Target& target, const Toolkit& toolkit, const ArchitectureRequest& request,
                         Audit& audit);

// One that both binaries have.
std::string common_architecture(const BuildRunner& build_runner, const Path& one, const Path& other,
                                const ArchitectureRequest& request);

} // namespace callcost
