// The C library that each foreign function interface opens.

#include "callee/callee.hpp"

extern "C" int callcost_one() { return callcost::one(); }

extern "C" double callcost_sum(const double* values, std::int64_t size) {
  return callcost::sum(values, size);
}
