#pragma once

#include "experiment/matrix.hpp"
#include "experiment/result.hpp"

namespace callcost {

MatrixSettings cpu_settings(const Path& experiment);

// Times the result's variants on the CPU too, as rows of their own. Nobody asked for these, so what
// cannot run there is left out with a warning, and fails nothing.
void add_cpu_rows(RunResult& result, const MatrixSettings& settings, const Path& folder,
                  JobSettings job_settings);

} // namespace callcost
