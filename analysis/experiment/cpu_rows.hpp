#pragma once

#include "experiment/matrix.hpp"
#include "experiment/result.hpp"

namespace callcost {

MatrixSettings cpu_settings(const Path& experiment);

// Times the result's variants on the CPU too, as rows of their own. The user did not ask for
// them, so a variant that cannot run there is left out with a warning, and does not fail the run.
void add_cpu_rows(RunResult& result, const MatrixSettings& settings, const Path& folder,
                  JobSettings job_settings);

} // namespace callcost
