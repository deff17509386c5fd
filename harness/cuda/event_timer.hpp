#pragma once

#include "cuda/gpu.hpp"

#include <functional>

namespace callcost {

struct TimedLaunch {
  std::string name; // who is blamed for a hang or a fault
  std::function<void()> queue;
  std::function<void()> prepare = [] {}; // queued before the timed span
};

// Times each launch between two events, in a batch that is queued whole behind the gate.
class EventTimer {
public:
  // With `is_careful`, each batch must hold one kernel only, and a fault is put down to it.
  EventTimer(Gpu& gpu, bool cold_l2, bool is_careful)
      : gpu_(gpu), cold_l2_(cold_l2), is_careful_(is_careful) {}

  std::vector<double> time_ns(const std::vector<TimedLaunch>& batch);

private:
  // False if the gate gave way before all were queued.
  bool run(const std::vector<TimedLaunch>& batch);

  Gpu& gpu_;
  bool cold_l2_;
  bool is_careful_;
  // By place in the batch, not by kernel: some events read a steady tick higher than others, and
  // a kernel that kept its own pair would keep that bias.
  std::vector<TimerEvent> events_;
};

// The tick of this GPU's events, from waits of many lengths.
Timer measure_event_timer(Gpu& gpu);

} // namespace callcost
