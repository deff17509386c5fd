#pragma once

#include "experiment/measurement.hpp"

namespace callcost {

// Gives each variant that has a cause, and its baseline, the hardware counters of one launch, or
// the reason that there are none. They are read by a harness process of their own, so that CUPTI
// is never loaded where kernels are timed.
void count_explained(RunResult& result, const Manifest& manifest, const Toolkit& toolkit,
                     const MatrixPaths& paths, JobSettings settings);

} // namespace callcost
