#pragma once

// The libraries of harness/inject. Each links to the CUPTI of one toolkit, so it is built when it
// is first asked for. Where the toolkit has no CUPTI, these throw with the command that installs
// it.

#include "system/toolkit.hpp"

namespace callcost {

// The library that the driver loads into a user's program.
Path tracer_library(const Toolkit& toolkit);

// The library behind harness/cuda/counters.hpp.
Path counters_library(const Toolkit& toolkit);

} // namespace callcost
