#include "timing_loop/batches.hpp"

#include "../../../analysis/model/message.hpp"
#include "../../schedule/stopwatch.hpp"
#include "callee/callee.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

namespace callcost {
namespace {

// Reading the clock takes some 30 ns, and the slowest way into a runtime under 1 µs.
constexpr double batch_ns = 300e3;
// A batch of this many calls that is still too short made dozens in each cycle, or none at all.
constexpr std::int64_t most_calls = std::int64_t{1} << 24;
// One sum of this many doubles lasts as long as a batch should.
constexpr std::int64_t long_size = 1'000'000;
constexpr std::int64_t largest_cached_size = 4'000'000;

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

} // namespace

// Counted from the first reading, since a double holds a year's uptime only to 4 ns.
double now_ns() {
  static const auto first = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - first).count();
}

BatchTimer::BatchTimer(Bridge& bridge, std::span<double> values,
                       const std::vector<Batch>& candidates)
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

double BatchTimer::time_ns(const Batch& batch) {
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

double BatchTimer::warm_time_ns(const Batch& batch) {
  if (batch.size <= largest_cached_size) {
    time_ns({batch.size, batch.is_plain, 1});
  }
  return time_ns(batch);
}

void BatchTimer::lengthen(Batch& batch) {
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

} // namespace callcost
