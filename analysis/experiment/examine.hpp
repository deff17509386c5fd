#pragma once

#include "experiment/matrix.hpp"
#include "experiment/result.hpp"

namespace callcost {

// Reads a built variant's static figures. A variant that did not build, cannot be read or is not
// what its boundary says comes back failed, with the cause.
Variant examine(const VariantSpec& spec, const Group& group, const MatrixPaths& paths);

// Why a product did not build, in the compiler's own words; empty if it did.
std::optional<std::string> build_failure(const Product& product, const MatrixPaths& paths);

// A result with every variant's static figures, and no time.
RunResult examine_all(const Manifest& manifest, const MatrixSettings& settings,
                      const MatrixPaths& paths);

} // namespace callcost
