// runtime-process ROW [LIBRARY]: the boundaries within C++.

#include "callee/callee.hpp"
#include "native/callees.hpp"
#include "timing_loop/bridge.hpp"

#include <string_view>

namespace callcost {
namespace {

#ifdef __clang__
constexpr const char* compiler = __VERSION__ ", -O2";
#else
constexpr const char* compiler = "GCC " __VERSION__ ", -O2";
#endif

// The barriers cost no instruction. Without them the compiler would do the work of one call only.
struct InlineCallee {
  static int one() {
    int result = callcost::one();
    asm volatile("" : "+r"(result));
    return result;
  }
  static double sum(const double* values, std::int64_t size) {
    asm volatile("" : "+r"(values));
    return callcost::sum(values, size);
  }
};

template <typename Callee> class NativeBridge : public Bridge {
public:
  explicit NativeBridge(const Callee& callee) : callee_(callee) {}

  [[nodiscard]] std::string runtime() const override { return compiler; }
  double empty_calls(std::int64_t calls) override {
    return add_up(calls, [&callee = callee_] { return callee.one(); });
  }
  double sum_calls(Values values, std::int64_t calls) override {
    return add_up(calls, [&callee = callee_, values] {
      return callee.sum(values.data(), std::ssize(values));
    });
  }

private:
  const Callee& callee_;
};

class LibraryBridge : public NativeBridge<PointerCallee> {
public:
  LibraryBridge(PointerCallee& found, const char* library)
      : NativeBridge(found), found_(found), library_(library) {}

  void open() override {
    found_ = {reinterpret_cast<OneFunction*>(find_symbol(library_, "callcost_one")),
              reinterpret_cast<SumFunction*>(find_symbol(library_, "callcost_sum"))};
  }

private:
  PointerCallee& found_;
  const char* library_;
};

template <typename Callee> int run_native(const Callee& callee) {
  NativeBridge<Callee> bridge(callee);
  return run_timing_loop(bridge);
}

} // namespace
} // namespace callcost

int main(int, char** arguments) {
  using namespace callcost;
  const std::string_view row = arguments[1];
  if (row == "inline") {
    return run_native(InlineCallee{});
  }
  if (row == "function-pointer") {
    return run_native(pointer_callee());
  }
  if (row == "virtual") {
    return run_native(virtual_callee());
  }
  if (row == "std-function") {
    return run_native(wrapped_callee());
  }
  PointerCallee found;
  LibraryBridge bridge(found, arguments[2]);
  return run_timing_loop(bridge);
}
