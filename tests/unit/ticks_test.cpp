// The real scheduler and statistics, on simulated timers.

#include "schedule/scheduler.hpp"
#include "stats/verdicts.hpp"

#include <doctest/doctest.h>

#include <cmath>

using namespace callcost;

namespace {

struct SimulatedTimer {
  double tick_ns = 0;
  bool is_locked = false; // each launch begins at the same point of a tick
  bool is_measured = true;
};

// A batch begins at any moment, and its launches follow each other at a steady distance, so their
// places within the tick are not independent. One launch in a hundred is interrupted.
class TickingBench : public Bench {
public:
  TickingBench(std::vector<double> times_ns, const SimulatedTimer& timer, Random& random)
      : times_ns_(std::move(times_ns)), timer_(timer), random_(random) {}

  void reload(const std::vector<std::size_t>& /*order*/) override {}

  std::vector<double> time_ns(const std::vector<std::size_t>& sequence) override {
    const double tick_ns = timer_.tick_ns;
    std::vector<double> readings;
    double now_ns = tick_ns * unit_(random_);
    for (const auto index : sequence) {
      const double start_ns = timer_.is_locked ? tick_ns * phase_ : now_ns;
      const double end_ns =
          start_ns + times_ns_[index] + noise_ns_(random_) + (unit_(random_) < 0.01 ? 2e5 : 0);
      readings.push_back(tick_ns * (std::floor(end_ns / tick_ns) - std::floor(start_ns / tick_ns)));
      now_ns = end_ns + gap_ns_;
    }
    return readings;
  }

private:
  std::vector<double> times_ns_;
  SimulatedTimer timer_;
  Random& random_;
  std::uniform_real_distribution<double> unit_;
  std::normal_distribution<double> noise_ns_{0, 30};
  double phase_ = unit_(random_);
  double gap_ns_ = 2000 + 2000 * unit_(random_);
};

Timer probe(const SimulatedTimer& timer, Random& random) {
  std::vector<double> waits_ns(probe_lengths);
  for (std::size_t length = 0; length < probe_lengths; ++length) {
    waits_ns[length] = 3000 + 85 * static_cast<double>(length);
  }
  TickingBench bench(waits_ns, timer, random);
  return measure_timer([&](const auto& sequence) { return bench.time_ns(sequence); }, random);
}

struct Shares {
  double covered = 0;
  double same = 0;
  double slower = 0;
  double faster = 0;
};

// Over kernels of 4 to 50 microseconds.
Shares outcomes(const SimulatedTimer& timer, double true_ratio, int trials) {
  Random random(1);
  const double share = 1.0 / trials;
  Shares shares;
  for (int trial = 0; trial < trials; ++trial) {
    const double time_ns = std::uniform_real_distribution<double>(4e3, 50e3)(random);
    std::vector<TimedCandidate> candidates(2);
    if (timer.is_measured) {
      candidates[0].timer = candidates[1].timer = probe(timer, random);
    }
    add_control(candidates);
    TickingBench bench({time_ns, time_ns * true_ratio, time_ns}, timer, random);
    sample(bench, candidates, {.warm_up_ns = 0}, random, [](const ObservationNs&) {});
    const auto ratio = compare(candidates, 1, 0).ratio.value();
    shares.covered += ratio.low <= true_ratio && true_ratio <= ratio.high ? share : 0;
    shares.same += ratio.verdict == Verdict::same ? share : 0;
    shares.slower += ratio.verdict == Verdict::slower ? share : 0;
    shares.faster += ratio.verdict == Verdict::faster ? share : 0;
  }
  return shares;
}

} // namespace

TEST_CASE("the probe finds the tick, and whether launches are in step with it") {
  Random random(2);
  for (const double tick_ns : {32, 512, 1024}) {
    CAPTURE(tick_ns);
    const auto free = probe({tick_ns}, random);
    CHECK(free.tick_ns == tick_ns);
    CHECK(free.is_dithered);
    const auto locked = probe({tick_ns, true}, random);
    CHECK(locked.tick_ns == tick_ns);
    // Noise as large as the tick dithers it.
    CHECK(locked.is_dithered == (tick_ns == 32));
  }
}

TEST_CASE("at any tick, a slowdown of 1.5% is found, and its interval holds it") {
  for (const double tick_ns : {32, 512, 1024}) {
    CAPTURE(tick_ns);
    const auto shares = outcomes({tick_ns}, 1.015, 200);
    CHECK(shares.covered >= 0.93);
    CHECK(shares.same <= 0.02);
    CHECK(shares.slower >= 0.85);
  }
}

TEST_CASE("a tick that averaging cannot see through leaves the verdict open, and never wrong") {
  for (const auto& timer :
       {SimulatedTimer{512, true}, SimulatedTimer{1024, true}, SimulatedTimer{1024, true, false},
        SimulatedTimer{1024, false, false}}) {
    CAPTURE(timer.tick_ns);
    CAPTURE(timer.is_locked);
    CAPTURE(timer.is_measured);
    const auto shares = outcomes(timer, 1.015, 50);
    CHECK(shares.covered >= 0.93);
    CHECK(shares.same == 0);
    CHECK(shares.faster == 0);
  }
}

TEST_CASE("at a coarse tick, 3% is not called the same, nor equal kernels different") {
  CHECK(outcomes({1024}, 1.03, 50).same == 0);
  const auto equal = outcomes({1024}, 1, 100);
  CHECK(equal.slower + equal.faster <= 0.01);
}
