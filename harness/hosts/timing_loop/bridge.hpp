#pragma once

// What a runtime supplies to be measured. The timing loop times it and checks its answers.

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace callcost {

using Values = std::span<const double>;

class Bridge {
public:
  virtual ~Bridge() = default;

  // Loads and compiles. It is timed as part of the first call.
  virtual void open() {}
  [[nodiscard]] virtual std::string runtime() const = 0;
  [[nodiscard]] virtual std::string device() const { return ""; }

  // Called before each batch, untimed. The first value has changed; the others never do.
  virtual void prepare(Values, std::int64_t /*calls*/) {}
  // These two make that many calls, and add up the results. An empty call's result is 1.
  virtual double empty_calls(std::int64_t calls) = 0;
  virtual double sum_calls(Values values, std::int64_t calls) = 0;
  // Called after each batch of empty calls, untimed. Gives the results that they left on a device.
  virtual double collect() { return 0; }

  // How often the JIT has compiled so far, if there is one.
  virtual std::optional<std::int64_t> compilations() { return std::nullopt; }
};

// The loop of a caller in C++. The total is an integer: a double would pass through memory at each
// call, which takes longer than the call.
template <typename Call> double add_up(std::int64_t calls, const Call& call) {
  std::int64_t total = 0;
  for (; calls > 0; --calls) {
    total += static_cast<std::int64_t>(call());
  }
  return static_cast<double>(total);
}

// Any other exception makes the row `failed`.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Opens the library for good. Throws if the library or the symbol is missing.
void* find_symbol(const char* library, const char* name);

// The whole life of a runtime process in C++: gives the exit code.
int run_timing_loop(Bridge& bridge);

// The same for a runtime that has timed its own first call. The timing loop fills `values`, which
// has room for callcost_largest_size() doubles, or makes its own array if that is null.
int serve(Bridge& bridge, double first_call_ns, double* values);

} // namespace callcost

// For runtime processes in other languages. `batch` is empty_calls if its size is 0, and otherwise
// sum_calls on the start of `values`. `compilations` may be null.
extern "C" std::int64_t callcost_largest_size();
extern "C" int callcost_serve(const char* runtime, double first_call_ns, double* values,
                              double (*batch)(std::int64_t size, std::int64_t calls),
                              std::int64_t (*compilations)());
