#include "native/callees.hpp"

#include "callee/callee.hpp"

namespace callcost {
namespace {

class Adder : public VirtualCallee {
public:
  [[nodiscard]] int one() const override { return callcost::one(); }
  double sum(const double* values, std::int64_t size) const override {
    return callcost::sum(values, size);
  }
};

} // namespace

const PointerCallee& pointer_callee() {
  static const PointerCallee callee{one, sum};
  return callee;
}

const WrappedCallee& wrapped_callee() {
  static const WrappedCallee callee{
      [] { return one(); },
      [](const double* values, std::int64_t size) { return sum(values, size); }};
  return callee;
}

const VirtualCallee& virtual_callee() {
  static const Adder callee;
  return callee;
}

} // namespace callcost
