#include "cuda/event_timer.hpp"

#include "events.hpp"
#include "schedule/scheduler.hpp"

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

// A busy host or a kernel's first launch can outlast the gate once. What does so every time is a
// tool that makes each launch wait.
constexpr int most_gate_tries = 3;

} // namespace

bool EventTimer::run(const std::vector<TimedLaunch>& batch) {
  gpu_.close_gate();
  for (std::size_t place = 0; place < batch.size(); ++place) {
    batch[place].prepare();
    if (cold_l2_) {
      gpu_.evict_l2();
    }
    check(driver().cuEventRecord(events_[2 * place].get(), gpu_.stream()), "record an event");
    batch[place].queue();
    check(driver().cuEventRecord(events_[2 * place + 1].get(), gpu_.stream()), "record an event");
  }
  const bool gate_held = gpu_.open_gate();
  for (std::size_t place = 0; place < batch.size(); ++place) {
    gpu_.await(events_[2 * place + 1].get(), batch[place].name, is_careful_);
  }
  return gate_held;
}

std::vector<double> EventTimer::time_ns(const std::vector<TimedLaunch>& batch) {
  while (events_.size() < 2 * batch.size()) {
    events_.push_back(make_event());
  }
  for (int tries = 1; !run(batch); ++tries) {
    if (tries == most_gate_tries) {
      gpu_.give_up_gate();
    }
  }
  std::vector<double> times_ns;
  for (std::size_t place = 0; place < batch.size(); ++place) {
    float elapsed_ms = 0;
    check(
        driver().elapsed_time(&elapsed_ms, events_[2 * place].get(), events_[2 * place + 1].get()),
        "read an event");
    // Ratios are taken as logarithms, and a coarse timer can read zero.
    times_ns.push_back(std::max(1.0, std::round(static_cast<double>(elapsed_ms) * 1e6)));
  }
  beat();
  return times_ns;
}

Timer measure_event_timer(Gpu& gpu) {
  // The longest wait is then 3 to 8 microseconds, and so several of any GPU's ticks.
  constexpr long long cycles_per_length = 167;
  EventTimer timer(gpu, false, false);
  Random random(std::random_device{}());
  return measure_timer(
      [&](const std::vector<std::size_t>& lengths) {
        std::vector<TimedLaunch> batch;
        batch.reserve(lengths.size());
        for (const auto length : lengths) {
          batch.push_back({"", [&gpu, length] {
                             gpu.spin(static_cast<long long>(length) * cycles_per_length);
                           }});
        }
        return timer.time_ns(batch);
      },
      random);
}

} // namespace callcost
