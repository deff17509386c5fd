#include "cuda/counters.hpp"

#include "system/shared_library.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>

namespace callcost {
namespace {

// Carries the caller's steps through the library's C interface, which no exception may cross.
class RepeatableLaunch {
public:
  RepeatableLaunch(const CounterReader::Step& restore, const CounterReader::Step& launch)
      : restore_(restore), launch_(launch) {}

  // Gives the failure that `collect` returns, if any.
  std::optional<std::string> pass_to(const std::function<const char*(CallcostLaunch*)>& collect) {
    CallcostLaunch steps{this, [](void* self) { return of(self).attempt(of(self).restore_); },
                         [](void* self) { return of(self).attempt(of(self).launch_); }};
    const char* failure = collect(&steps);
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    return failure != nullptr ? std::optional<std::string>(failure) : std::nullopt;
  }

private:
  static RepeatableLaunch& of(void* self) { return *static_cast<RepeatableLaunch*>(self); }

  bool attempt(const CounterReader::Step& step) {
    try {
      step();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return !thrown_;
  }

  const CounterReader::Step& restore_;
  const CounterReader::Step& launch_;
  std::exception_ptr thrown_;
};

} // namespace

CounterReader::CounterReader(const std::string& library) {
  try {
    const SharedLibrary loaded(library);
    read_counters_ = loaded.function<decltype(callcost_read_counters)>("callcost_read_counters");
    count_instructions_ =
        loaded.function<decltype(callcost_count_instructions)>("callcost_count_instructions");
  } catch (const Error& error) {
    absence_ = error.what();
  }
}

Counters CounterReader::measure(const Step& restore, const Step& launch) const {
  if (absence_) {
    return {.reason = absence_};
  }
  std::array<const char*, counter_table.size()> metrics{};
  std::ranges::transform(counter_table, metrics.begin(), &CounterSpec::metric);
  std::array<double, counter_table.size()> read{};
  read.fill(std::numeric_limits<double>::quiet_NaN());
  const auto failure = RepeatableLaunch(restore, launch).pass_to([&](CallcostLaunch* steps) {
    return read_counters_(steps, metrics.data(), metrics.size(), read.data());
  });
  if (failure) {
    return {.reason = failure};
  }
  Counters counters;
  std::string missing;
  for (std::size_t index = 0; index < read.size(); ++index) {
    if (std::isfinite(read[index])) {
      counters.values[index] = read[index] * counter_table[index].scale;
    } else {
      missing += (missing.empty() ? "" : ", ") + std::string(metrics[index]);
    }
  }
  if (!missing.empty()) {
    counters.reason = "CUPTI has no value on this GPU for " + missing + ".";
  }
  return counters;
}

InstructionCounts CounterReader::executed_instructions(const Step& restore,
                                                       const Step& launch) const {
  if (absence_) {
    return {.reason = absence_};
  }
  const auto take = [](void* counts, const char* function, std::uint32_t offset,
                       std::uint64_t warps, std::uint64_t threads) {
    static_cast<InstructionCounts*>(counts)->instructions.push_back(
        {function, offset, warps, threads});
  };
  InstructionCounts counts;
  counts.reason = RepeatableLaunch(restore, launch).pass_to([&](CallcostLaunch* steps) {
    return count_instructions_(steps, take, &counts);
  });
  return counts;
}

} // namespace callcost
