#include "schedule/scheduler.hpp"
#include "stats/verdicts.hpp"

#include <doctest/doctest.h>

#include <map>
#include <numeric>

using namespace callcost;

namespace {

// Each load has a steady bias, and the first launch of each is slow.
class FakeBench : public Bench {
public:
  FakeBench(std::vector<double> times_ns, double noise, Random& random)
      : times_ns_(std::move(times_ns)), normal_(1, noise), random_(random) {}

  void reload(const std::vector<std::size_t>& order) override {
    for (const auto index : order) {
      bias_[index] = normal_(random_);
      is_cold_[index] = true;
    }
  }

  std::vector<double> time_ns(const std::vector<std::size_t>& sequence) override {
    std::vector<double> times;
    for (const auto index : sequence) {
      times.push_back(times_ns_[index] * bias_[index] * normal_(random_) *
                      (is_cold_[index] ? 1.5 : 1));
      is_cold_[index] = false;
      spent_ns[index] += times.back();
    }
    return times;
  }

  std::map<std::size_t, double> spent_ns;

private:
  std::vector<double> times_ns_;
  std::normal_distribution<double> normal_;
  Random& random_;
  std::map<std::size_t, double> bias_;
  std::map<std::size_t, bool> is_cold_;
};

// The bench's last time is the control's.
std::vector<TimedCandidate> sampled(FakeBench& bench, std::size_t count, Random& random,
                                    SamplingBudget budget = {}) {
  std::vector<TimedCandidate> candidates(count);
  add_control(candidates);
  sample(bench, candidates, budget, random, [](const ObservationNs&) {});
  return candidates;
}

} // namespace

TEST_CASE("in a cycle each item takes each place, and follows each other, equally often") {
  Random random(1);
  for (std::size_t count = 1; count <= 11; ++count) {
    std::vector<std::size_t> items(count);
    std::iota(items.begin(), items.end(), 100);
    BalancedOrder order(items, random);
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> places;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> successions;
    for (std::size_t round = 0; round < order.cycle_length(); ++round) {
      const auto row = order.next();
      for (std::size_t place = 0; place < count; ++place) {
        ++places[{row[place], place}];
        if (place > 0) {
          ++successions[{row[place - 1], row[place]}];
        }
      }
    }
    CHECK(places.size() == count * count);
    CHECK(successions.size() == count * (count - 1));
    places.merge(successions);
    for (const auto& [pair, times] : places) {
      CHECK(times == order.cycle_length() / count);
    }
  }
}

TEST_CASE("the loop keeps only the needed candidates at a stop, and ends when a sampler says so") {
  Random random(1);
  Indices observations(3);
  const auto observe = [&](const Indices&, BalancedOrder& order, std::size_t taken) {
    for (const auto index : order.next()) {
      ++observations[index];
    }
    return taken < 6;
  };
  const auto all_but_last = [](const Indices& active, std::size_t, std::size_t) {
    return Indices(active.begin(), active.end() - 1);
  };
  run_sampling_loop({observe, all_but_last}, 3, Indices{2, 4, 8}, random);
  CHECK(observations == Indices{7, 4, 2});
}

TEST_CASE("a clear difference stops at the first checkpoint, and an open one goes on") {
  Random random(2);
  FakeBench bench({1e6, 1.4e6, 1e6, 1e6}, 0.003, random);
  const auto candidates = sampled(bench, 3, random);
  CHECK(candidates[1].samples_ns.size() == checkpoints.front());
  CHECK(candidates[2].samples_ns.size() == checkpoints.back());
  const auto conclusions = conclude(candidates);
  CHECK(conclusions[1].ratio->value == doctest::Approx(1.4).epsilon(0.003));
  CHECK(conclusions[0].timing->time_ns == doctest::Approx(1e6).epsilon(0.003));
  CHECK(bench.spent_ns[2] < 0.25e9);
}

TEST_CASE("stopping early does not raise the rate of false alarms") {
  Random random(3);
  int alarms = 0;
  for (int trial = 0; trial < 400; ++trial) {
    FakeBench bench({1e6, 1e6, 1e6}, 0.003, random);
    const auto verdict = conclude(sampled(bench, 2, random))[1].ratio->verdict;
    alarms += verdict == Verdict::slower || verdict == Verdict::faster ? 1 : 0;
  }
  CHECK(alarms <= 3);
}

TEST_CASE("a far slower candidate does not get its baseline's number of rounds") {
  Random random(4);
  FakeBench bench({5e4, 7e6, 5e4}, 0.001, random);
  const auto candidates = sampled(bench, 2, random);
  CHECK(candidates[1].samples_ns[0].size() == 1);
  CHECK(candidates[0].samples_ns[0].size() > 30);
}

TEST_CASE("a long kernel stops at the first checkpoint, unless more loads are asked for") {
  Random random(5);
  FakeBench bench({1e9, 1e9, 1e9}, 0.01, random);
  CHECK(sampled(bench, 2, random)[1].samples_ns.size() == checkpoints[0]);
  CHECK(sampled(bench, 2, random, {.least_loads = checkpoints[1]})[1].samples_ns.size() ==
        checkpoints[1]);
}

TEST_CASE("the first launch of a module load is kept only if the kernel is long") {
  Random random(3);
  FakeBench bench({1e6, 100e6, 1e6}, 1e-9, random);
  const auto candidates = sampled(bench, 2, random);
  CHECK(candidates[0].samples_ns[0][0] == doctest::Approx(1e6));
  CHECK(candidates[1].samples_ns[0][0] == doctest::Approx(150e6));
}
