#pragma once

// What a kernel's machine code does beyond computing from its memory.

#include "read/reach.hpp"

namespace callcost {

struct Effects {
  // It has a volatile load, or an atomic whose result it takes, and so could wait for another's
  // write.
  bool polls = false;
  bool writes_surface = false;
};

// `reached` is a kernel and all that it calls.
Effects effects_of(const std::vector<const Function*>& reached);

} // namespace callcost
