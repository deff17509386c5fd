#pragma once

// The callees are in a unit of their own, so that the caller's compiler cannot tell what it calls.

#include <cstdint>
#include <functional>

namespace callcost {

using OneFunction = int();
using SumFunction = double(const double*, std::int64_t);

struct PointerCallee {
  OneFunction* one = nullptr;
  SumFunction* sum = nullptr;
};

struct WrappedCallee {
  std::function<OneFunction> one;
  std::function<SumFunction> sum;
};

class VirtualCallee {
public:
  virtual ~VirtualCallee() = default;
  [[nodiscard]] virtual int one() const = 0;
  virtual double sum(const double* values, std::int64_t size) const = 0;
};

const PointerCallee& pointer_callee();
const WrappedCallee& wrapped_callee();
const VirtualCallee& virtual_callee();

} // namespace callcost
