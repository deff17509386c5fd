#pragma once

#include "inject/counters_interface.hpp"
#include "model/counters.hpp"

#include <functional>

namespace callcost {

// Reads the hardware counters of a launch in the current context, through CUPTI. It prints nothing,
// and leaves the context as it was, but for what the last launch wrote. Where counting is not
// possible the result gives the reason; only what `restore` or `launch` throws is thrown.
//
// `restore` comes before each `launch` and is not counted. Both may return with work still queued.
class CounterReader {
public:
  using Step = std::function<void()>;

  // `library` is the path that tools/cupti_libraries.hpp gives.
  explicit CounterReader(const std::string& library);

  // Launches several times where the GPU cannot count everything at once.
  [[nodiscard]] Counters measure(const Step& restore, const Step& launch) const;

  // Launches once, with code that CUPTI has patched, which runs many times slower.
  [[nodiscard]] InstructionCounts executed_instructions(const Step& restore,
                                                        const Step& launch) const;

private:
  decltype(&callcost_read_counters) read_counters_ = nullptr;
  decltype(&callcost_count_instructions) count_instructions_ = nullptr;
  std::optional<std::string> absence_; // why the library did not load
};

} // namespace callcost
