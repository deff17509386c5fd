#pragma once

#include "experiment/measurement.hpp"

namespace callcost {

// Builds, verifies and times the controls and the remedies of each slower variant, and gives it
// its cause, its remedies and its counters. They are built in explain/, inside the matrix's folder.
void explain(RunResult& result, const Manifest& manifest, MatrixSettings matrix_settings,
             const Matrix& matrix, JobSettings settings, const std::function<void()>& after_group);

} // namespace callcost
