// What one runtime process does: the first call, the warm-up, and then the planned rounds.
//
// The plan is on standard input: the number of candidates, the size of each and whether it is the
// plain call, by rising size, and then the sequence, as indices. With no sequence, the process ends
// after its first call. It answers in the messages of analysis/model/message.hpp.

#include "../../../analysis/model/message.hpp"
#include "../../schedule/stopwatch.hpp"
#include "callee/callee.hpp"
#include "timing_loop/bridge.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>
#include <memory>

namespace callcost {
namespace {

// Reading the clock takes some 30 ns, and the slowest way into a runtime under 1 µs.
constexpr double batch_ns = 300e3;
// More calls than this in one batch's time would be dozens in each cycle of the processor.
constexpr std::int64_t most_calls = std::int64_t{1} << 24;
// One sum of this many doubles lasts as long as a batch should.
constexpr std::int64_t long_size = 1'000'000;
constexpr std::int64_t largest_cached_size = 4'000'000;
constexpr double quiet_ns = 15e6;
// .NET lets 100 ms pass before it even counts calls towards optimising.
constexpr double quiet_jit_ns = 130e6;
constexpr double longest_warm_up_ns = 5e9;
constexpr double least_gain = 0.9;
constexpr std::int64_t largest_warm_up_size = 1000;
constexpr int most_attempts = 3;

// A candidate: a number of calls that are timed together.
struct Batch {
  std::int64_t size = 0; // 0 for the empty call
  bool is_plain = false;
  std::int64_t calls = 1;
};

struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Counted from the first reading, since a double holds a year's uptime only to 4 ns.
double now_ns() {
  static const auto first = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - first).count();
}

class PlainCall : public Bridge {
public:
  [[nodiscard]] std::string runtime() const override { return ""; }
  double empty_calls(std::int64_t calls) override {
    return add_up(calls, [] { return plain_one(); });
  }
  double sum_calls(Values values, std::int64_t calls) override {
    return add_up(calls, [=] { return plain_sum(values.data(), std::ssize(values)); });
  }
};

// The values are whole numbers from 1 to 2^25. A float cannot hold them, and in doubles every order
// of adding them gives the same sum, so the check can be exact.
std::int64_t value_at(std::int64_t index) {
  return 1 + (static_cast<std::uint32_t>(index) * 2654435761U >> 7);
}

[[noreturn]] void refuse_total(const Batch& batch, double total, double expected) {
  const auto what = batch.size == 0 ? std::string("the empty function")
                                    : "the sum of " + std::to_string(batch.size) + " doubles";
  std::array<char, 200> text{};
  const auto calls = static_cast<double>(batch.calls);
  static_cast<void>(std::snprintf(text.data(), text.size(), "%s gave %.17g, and should give %.17g",
                                  what.c_str(), total / calls, expected));
  throw WrongAnswer(text.data());
}

// Times batches of calls, and checks each batch's total.
class BatchTimer {
public:
  // Fills `values` with the numbers to be summed.
  BatchTimer(Bridge& bridge, std::span<double> values, const std::vector<Batch>& candidates)
      : bridge_(bridge), has_device_(!bridge.device().empty()), values_(values) {
    std::int64_t filled = 1;
    std::int64_t tail = 0;
    for (const auto& batch : candidates) {
      for (; filled < batch.size; ++filled) {
        tail += value_at(filled);
        values[static_cast<std::size_t>(filled)] = static_cast<double>(value_at(filled));
      }
      tails_.push_back({batch.size, static_cast<double>(tail)});
    }
  }

  // The time of the whole batch.
  double time_ns(const Batch& batch) {
    static PlainCall plain;
    Bridge& bridge = batch.is_plain ? plain : bridge_;
    // The first value changes, so that a copy left over from an earlier batch gives a wrong sum.
    values_[0] = static_cast<double>(value_at(++batches_));
    const auto values = values_.first(static_cast<std::size_t>(batch.size));
    bridge.prepare(values, batch.calls);

    const Stopwatch stopwatch;
    double total =
        values.empty() ? bridge.empty_calls(batch.calls) : bridge.sum_calls(values, batch.calls);
    const auto reading = stopwatch.read();

    double expected = 1;
    if (values.empty()) {
      total += bridge.collect();
    } else {
      expected = values[0] + std::ranges::find(tails_, batch.size, &Tail::size)->sum;
    }
    if (total != expected * static_cast<double>(batch.calls)) {
      refuse_total(batch, total, expected);
    }
    if (now_ns() - last_beat_ns_ > 0.25e9) {
      last_beat_ns_ = now_ns();
      send_message(MessageKind::beat, "");
    }
    // A device works on while the thread is off its core.
    if (has_device_ && !batch.is_plain) {
      return reading.wall_ns;
    }
    elapsed_ns_ += reading.wall_ns;
    lost_ns_ += reading.wall_ns - reading.running_ns;
    return reading.running_ns;
  }

  // The same, with the array as warm as the last call on it would have left it.
  double warm_time_ns(const Batch& batch) {
    if (batch.size <= largest_cached_size) {
      time_ns({batch.size, batch.is_plain, 1});
    }
    return time_ns(batch);
  }

  // Gives the batch enough calls for the clock, and the way into the runtime, not to count.
  void lengthen(Batch& batch) {
    while (batch.size < long_size) {
      // An interruption, or something done only once, can lengthen a batch. Nothing shortens one.
      double least_ns = time_ns(batch);
      for (int again = 0; again < 2 && least_ns >= batch_ns; ++again) {
        least_ns = std::min(least_ns, time_ns(batch));
      }
      if (least_ns >= batch_ns) {
        return;
      }
      if (batch.calls >= most_calls) {
        throw WrongAnswer("the calls take no time, so a compiler has removed them");
      }
      const double growth = std::min(1.1 * batch_ns / std::max(least_ns, 1.0), 100.0);
      batch.calls =
          std::min(most_calls,
                   static_cast<std::int64_t>(std::ceil(growth * static_cast<double>(batch.calls))));
    }
  }

  // Of the time of the batches that use no device, the part for which other programs had the core.
  [[nodiscard]] double lost_share() const { return lost_ns_ / elapsed_ns_; }

private:
  struct Tail {
    std::int64_t size;
    double sum; // of all but the first value
  };

  Bridge& bridge_;
  bool has_device_;
  std::span<double> values_;
  std::vector<Tail> tails_;
  std::int64_t batches_ = 0;
  double elapsed_ns_ = 0;
  double lost_ns_ = 0;
  double last_beat_ns_ = now_ns();
};

struct Plan {
  std::vector<Batch> candidates;
  std::vector<std::size_t> sequence;
};

const Plan& plan() {
  static const Plan read = [] {
    Plan given;
    std::size_t count = 0;
    std::cin >> count;
    given.candidates.resize(count);
    for (auto& batch : given.candidates) {
      std::cin >> batch.size >> batch.is_plain;
    }
    for (std::size_t index = 0; std::cin >> index;) {
      given.sequence.push_back(index);
    }
    return given;
  }();
  return read;
}

// Calls until, for a while, neither has the JIT compiled nor has any call got faster.
bool settle(Bridge& bridge, BatchTimer& timer, std::vector<Batch> batches) {
  std::erase_if(batches, [](const Batch& batch) {
    return batch.is_plain || batch.size > largest_warm_up_size;
  });
  for (auto& batch : batches) {
    timer.lengthen(batch);
  }
  std::vector<double> best_ns(batches.size(), std::numeric_limits<double>::max());
  auto compilations = bridge.compilations();
  const double start_ns = now_ns();
  for (double changed_ns = start_ns;
       now_ns() - changed_ns < (compilations ? quiet_jit_ns : quiet_ns);) {
    if (now_ns() - start_ns > longest_warm_up_ns) {
      return false;
    }
    for (std::size_t index = 0; index < batches.size(); ++index) {
      // A JIT optimises a method once it has been entered often, and long batches enter it seldom.
      for (int entry = 0; compilations && entry < 200; ++entry) {
        timer.time_ns({batches[index].size, false, 2});
      }
      if (const double time_ns = timer.time_ns(batches[index]);
          time_ns < least_gain * best_ns[index]) {
        best_ns[index] = time_ns;
        changed_ns = now_ns();
      }
    }
    if (const auto latest = bridge.compilations(); latest != compilations) {
      compilations = latest;
      changed_ns = now_ns();
    }
  }
  return true;
}

void time_rounds(Bridge& bridge, std::span<double> values) {
  auto candidates = plan().candidates;
  BatchTimer timer(bridge, values, candidates);
  const auto at_start = bridge.compilations();
  const double start_ns = now_ns();
  for (int attempt = 1;; ++attempt) {
    // A JIT may meet a new path at any size.
    for (const auto& batch : candidates) {
      if (at_start && !batch.is_plain && batch.size <= 100 * largest_warm_up_size) {
        timer.time_ns({batch.size, false, 1});
      }
    }
    const bool is_settled = settle(bridge, timer, candidates);
    for (auto& batch : candidates) {
      timer.lengthen(batch);
    }
    const double warm_up_ns = now_ns() - start_ns;
    const auto before = bridge.compilations().value_or(0);
    std::vector<double> times_ns;
    times_ns.reserve(plan().sequence.size());
    for (const auto index : plan().sequence) {
      times_ns.push_back(timer.warm_time_ns(candidates.at(index)));
    }
    const auto while_timed = bridge.compilations().value_or(0) - before;
    if (while_timed > 0 && is_settled && attempt < most_attempts) {
      continue;
    }
    send_numbers(MessageKind::warm_up, {warm_up_ns, is_settled ? 1.0 : 0.0, timer.lost_share()});
    if (at_start) {
      send_numbers(MessageKind::compilations,
                   {static_cast<double>(before - *at_start), static_cast<double>(while_timed)});
    }
    std::vector<double> calls(candidates.size());
    std::ranges::transform(candidates, calls.begin(), &Batch::calls);
    send_numbers(MessageKind::calls, calls);
    send_numbers(MessageKind::times, times_ns);
    return;
  }
}

template <typename Work> int reporting_errors(const Work& work) {
  try {
    work();
    return 0;
  } catch (const WrongAnswer& error) {
    send_message(MessageKind::wrong, error.what());
  } catch (const Unavailable& error) {
    send_message(MessageKind::unavailable, error.what());
  } catch (const std::exception& error) {
    send_message(MessageKind::failed, error.what());
  }
  return 1;
}

void report_and_time(Bridge& bridge, double first_call_ns, double* values) {
  send_numbers(MessageKind::first_call, {first_call_ns});
  send_message(MessageKind::runtime, bridge.runtime());
  send_message(MessageKind::device, bridge.device());
  const auto size = static_cast<std::size_t>(callcost_largest_size());
  const auto own = std::make_unique_for_overwrite<double[]>(values == nullptr ? size : 0);
  if (!plan().sequence.empty()) {
    time_rounds(bridge, {values == nullptr ? own.get() : values, size});
  }
}

struct ForeignBridge : Bridge {
  [[nodiscard]] std::string runtime() const override { return name; }
  double empty_calls(std::int64_t calls) override { return batch(0, calls); }
  double sum_calls(Values values, std::int64_t calls) override {
    return batch(std::ssize(values), calls);
  }
  std::optional<std::int64_t> compilations() override {
    return count != nullptr ? std::optional(count()) : std::nullopt;
  }

  const char* name = nullptr;
  double (*batch)(std::int64_t, std::int64_t) = nullptr;
  std::int64_t (*count)() = nullptr;
};

} // namespace

void* find_symbol(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY);
  void* symbol = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (symbol == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return symbol;
}

int serve(Bridge& bridge, double first_call_ns, double* values) {
  return reporting_errors([&] { report_and_time(bridge, first_call_ns, values); });
}

int run_timing_loop(Bridge& bridge) {
  return reporting_errors([&] {
    now_ns(); // The clock has a first call too.
    const double start_ns = now_ns();
    bridge.open();
    bridge.prepare({}, 1);
    bridge.empty_calls(1);
    report_and_time(bridge, now_ns() - start_ns, nullptr);
  });
}

} // namespace callcost

std::int64_t callcost_largest_size() {
  std::int64_t largest = 1;
  for (const auto& batch : callcost::plan().candidates) {
    largest = std::max(largest, batch.size);
  }
  return largest;
}

int callcost_serve(const char* runtime, double first_call_ns, double* values,
                   double (*batch)(std::int64_t, std::int64_t), std::int64_t (*compilations)()) {
  callcost::ForeignBridge bridge;
  bridge.name = runtime;
  bridge.batch = batch;
  bridge.count = compilations;
  return callcost::serve(bridge, first_call_ns, values);
}
