#include "callee/callee.hpp"

namespace callcost {

int plain_one() { return one(); }
double plain_sum(const double* values, std::int64_t size) { return sum(values, size); }

} // namespace callcost
