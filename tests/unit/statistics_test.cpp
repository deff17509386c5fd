#include "stats/signed_rank.hpp"
#include "stats/ticks.hpp"
#include "stats/verdicts.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

using namespace callcost;

namespace {

// A baseline, a candidate and the control. Each load has a bias of its own, and all share a drift.
std::vector<TimedCandidate> synthetic(double slowdown, std::mt19937_64& random,
                                      std::size_t loads = 24, double noise = 0.002) {
  std::normal_distribution<double> normal;
  std::vector<TimedCandidate> candidates{{"baseline", 0}, {"candidate", 0}, {"control", 0, true}};
  for (std::size_t load = 0; load < loads; ++load) {
    for (auto& timed : candidates) {
      const double typical_ns = 1e6 * (1 + 0.001 * static_cast<double>(load)) *
                                (1 + noise * normal(random)) *
                                (timed.name == "candidate" ? 1 + slowdown : 1);
      auto& launches = timed.samples_ns.emplace_back();
      for (int round = 0; round < 8; ++round) {
        launches.push_back(typical_ns * (1 + noise / 2 * normal(random)));
      }
    }
  }
  return candidates;
}

Ratio ratio_of_candidate(const std::vector<TimedCandidate>& candidates) {
  return compare(candidates, 1, 0).ratio.value();
}

} // namespace

TEST_CASE("the interval is Wilcoxon's: for 10 values at 95%, the 9th Walsh average from each end") {
  const std::vector<double> values{1, 2, 4, 8, 16, 32, 64, 128, 256, 512};
  const auto estimate = signed_rank_estimate(values, 0.05);
  CHECK(estimate.low == 6);    // 1, 1.5, 2, 2.5, 3, 4, 4.5, 5, 6
  CHECK(estimate.high == 257); // 512, 384, 320, 288, 272, 264, 260, 258, 257
}

TEST_CASE("five values cannot give a 95% interval") {
  CHECK(std::isinf(signed_rank_estimate(std::vector<double>{1, 2, 3, 4, 5}, 0.05).high));
}

TEST_CASE("a trimmed mean ignores an interruption, and keeps the rarer tick") {
  CHECK(trimmed_mean(std::vector<double>{100, 110, 9000, 120, 10}, 1) == 110);
  CHECK(trimmed_mean(std::vector<double>{7}, 1) == 7);
  CHECK(trimmed_mean(std::vector<double>{4000, 4000, 4000, 4000, 5000}, 1000) == 4200);
  CHECK(trimmed_mean(std::vector<double>{4000, 4000, 4000, 4000, 6000}, 1000) == 4000);
}

TEST_CASE("the step between readings is the tick, whatever rounding adds") {
  CHECK(smallest_step_ns({4096, 4160, 4128, 4096}) == 32);
  CHECK(smallest_step_ns({4095, 4096, 4097, 5120}) == 1023);
  CHECK(smallest_step_ns({4096, 4096}) == 4096);
  CHECK(smallest_step_ns({}) == 0);
}

TEST_CASE("programs that always read the same tick of an unknown timer are not called the same") {
  const SamplesNs readings(12, {4096});
  const auto ratio =
      ratio_of_candidate({{"baseline", 0, false, readings}, {"candidate", 0, false, readings}});
  CHECK(ratio.verdict == Verdict::undecided);
  CHECK(ratio.high > 1.25);
}

TEST_CASE("two runs agree though each context adds its own cost to every launch") {
  std::mt19937_64 random(7);
  const auto run_with = [&](double extra_ns) {
    auto candidates = synthetic(2.5, random, 12, 0.0005);
    for (auto& timed : candidates) {
      timed.timer = Timer{32, true, 5000};
      for (auto& load : timed.samples_ns) {
        for (double& time_ns : load) {
          time_ns = time_ns / 50 + extra_ns;
        }
      }
    }
    return ratio_of_candidate(candidates);
  };
  const auto cheap = run_with(-120);
  const auto dear = run_with(120);
  CHECK(cheap.low < dear.high);
  CHECK(cheap.high / cheap.low < 1.015);
}

TEST_CASE("an interval still holds where each load resembles the one before") {
  std::mt19937_64 random(8);
  std::normal_distribution<double> normal(0, 0.01);
  int covered = 0;
  for (int trial = 0; trial < 200; ++trial) {
    auto candidates = synthetic(0.5, random, 48);
    double drift = normal(random);
    for (auto& load : candidates[1].samples_ns) {
      drift = 0.7 * drift + normal(random);
      for (double& time_ns : load) {
        time_ns *= std::exp(drift);
      }
    }
    const auto ratio = ratio_of_candidate(candidates);
    covered += ratio.low <= 1.5 && 1.5 <= ratio.high ? 1 : 0;
  }
  CHECK(covered >= 180);
}

TEST_CASE("a planted slowdown is found, and its interval holds it") {
  std::mt19937_64 random(1);
  int covered = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const auto ratio = ratio_of_candidate(synthetic(0.01, random));
    CHECK(ratio.verdict == Verdict::slower);
    covered += ratio.low <= 1.01 && 1.01 <= ratio.high ? 1 : 0;
  }
  CHECK(covered >= 190);
  CHECK(ratio_of_candidate(synthetic(-0.01, random)).verdict == Verdict::faster);
}

TEST_CASE("identical code is not called different, though each load is steadily off") {
  std::mt19937_64 random(2);
  int alarms = 0;
  int same = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const auto verdict = ratio_of_candidate(synthetic(0, random)).verdict;
    alarms += verdict == Verdict::slower || verdict == Verdict::faster ? 1 : 0;
    same += verdict == Verdict::same ? 1 : 0;
  }
  CHECK(alarms <= 2);
  CHECK(same >= 475);
}

TEST_CASE("a difference no larger than that between identical copies is no difference") {
  std::mt19937_64 random(3);
  auto candidates = synthetic(0.004, random, 48, 0.0005);
  REQUIRE(ratio_of_candidate(candidates).verdict == Verdict::slower);
  for (auto& load : candidates[2].samples_ns) {
    for (double& time : load) {
      time *= 1.005;
    }
  }
  CHECK(ratio_of_candidate(candidates).verdict == Verdict::same);
  CHECK(compare(candidates, 1, 0).timing->noise_floor == doctest::Approx(0.005).epsilon(0.001));
}

TEST_CASE("the same machine code is the same, whatever the clock says") {
  std::mt19937_64 random(4);
  auto candidates = synthetic(0.05, random);
  candidates[1].is_identical = true;
  CHECK(ratio_of_candidate(candidates).verdict == Verdict::same);
  CHECK(compare(candidates, 0, 0).timing->noise_floor > 0.04);
}

TEST_CASE("a baseline that ran on into a throttled spell keeps the time of the shared loads") {
  std::mt19937_64 random(6);
  auto candidates = synthetic(0, random, 48);
  candidates[1].samples_ns.resize(12);
  const auto conclusions = conclude(candidates);
  CHECK(conclusions[0].timing->time_ns / conclusions[1].timing->time_ns ==
        doctest::Approx(1).epsilon(0.002));
}

TEST_CASE("wide noise leaves the verdict open, and too few loads give no time") {
  std::mt19937_64 random(5);
  const auto noisy = compare(synthetic(0, random, 12, 0.05), 1, 0);
  CHECK(noisy.ratio->verdict == Verdict::undecided);
  CHECK_FALSE(noisy.is_certain);
  CHECK_FALSE(compare(synthetic(0, random, 6), 1, 0).timing);
}
