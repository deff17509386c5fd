#pragma once

#include "system/files.hpp"

namespace callcost {

// The library that records a program's launches. The first call builds it, against the CUPTI of
// this machine, or throws with the command that installs one.
const Path& tracer();

} // namespace callcost
