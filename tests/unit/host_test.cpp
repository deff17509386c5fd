#include "host/findings.hpp"

#include <doctest/doctest.h>

#include <functional>
#include <random>

using namespace callcost;

namespace {

using HostCost = std::function<double(double size, std::size_t load)>;

// Beside a plain call of 1 ns and 1 ns for each double, with 1% of noise.
HostSamples host_samples(const HostCost& cost_ns) {
  HostSamples samples{{0, 1, 10, 100, 1000, 10000, 100000}};
  std::mt19937_64 random(7);
  std::uniform_real_distribution<double> noise(0.99, 1.01);
  const auto add = [&](double size, std::size_t baseline, const HostCost& cost) {
    auto& timed = samples.candidates.emplace_back(TimedCandidate{plain_call_name, baseline});
    for (std::size_t load = 0; load < 12; ++load) {
      timed.samples_ns.push_back(
          {cost(size, load) * noise(random), cost(size, load) * noise(random)});
    }
  };
  const HostCost plain_ns = [](double size, std::size_t) { return 1 + size; };
  for (const auto size : samples.sizes) {
    const auto plain = samples.candidates.size();
    add(static_cast<double>(size), plain, plain_ns);
    add(static_cast<double>(size), plain, cost_ns);
  }
  add(0, 0, plain_ns);
  samples.candidates.back().is_identical = true;
  samples.runs.assign(12, {.first_call_ns = 5e3, .is_settled = true});
  return samples;
}

HostBoundary host_row(const HostCost& cost_ns, std::size_t warnings = 0) {
  HostBoundary row;
  CHECK(conclude_boundary(row, host_samples(cost_ns)).size() == warnings);
  return row;
}

} // namespace

TEST_CASE("a planted fixed cost, bandwidth and break-even size are found") {
  const auto row = host_row([](double size, auto) { return 51 + size; });
  CHECK(row.empty_call->timing.time_ns == doctest::Approx(51).epsilon(0.01));
  CHECK(*row.fixed_ns == doctest::Approx(52).epsilon(0.01));
  CHECK(*row.bytes_per_second == doctest::Approx(8e9).epsilon(0.01));
  CHECK(row.break_even_size == 1000);
  CHECK_FALSE(row.faster_from_size);
}

TEST_CASE("half a nanosecond on a call is not negligible") {
  const auto row = host_row([](double size, auto) { return 1.5 + size; });
  CHECK(row.empty_call->ratio.verdict == Verdict::slower);
}

TEST_CASE("a boundary that copies never breaks even, though small arrays fit a cache") {
  CHECK_FALSE(host_row([](double size, auto) { return 51 + 1.3 * size; }).break_even_size);
  CHECK_FALSE(
      host_row([](double size, auto) { return 51 + (size > 1e4 ? 2 : 1) * size; }).break_even_size);
}

TEST_CASE("a noisy large size brings a warning, and leaves the break-even size") {
  const auto noisy = [](double size, std::size_t load) {
    return 51 + size * (size < 1e5 ? 1 : load % 2 == 0 ? 0.9 : 1.6);
  };
  CHECK(host_row(noisy, 1).break_even_size == 1000);
}

TEST_CASE("a launch beats the plain call and a script from the sizes that pay for it") {
  const auto launch = host_row([](double size, auto) { return 5000 + size / 10; });
  const auto script = host_row([](double size, auto) { return 30 + 10 * size; });
  CHECK(launch.faster_from_size == 10000);
  CHECK(leads_from(launch, script) == 1000);
  CHECK_FALSE(leads_from(script, launch));
}

TEST_CASE("no bandwidth is claimed while the fixed cost hides it") {
  CHECK_FALSE(host_row([](double size, auto) { return 1e6 + size; }).bytes_per_second);
}

TEST_CASE("the first call is the uncached one, and a restless JIT brings a warning") {
  auto samples = host_samples([](double size, auto) { return 51 + size; });
  samples.cold_first_ns = {9e8, 1e9, 4e9};
  samples.runs.front().compilations = 4;
  samples.runs.back().compilations_while_timed = 2;
  HostBoundary row;
  const auto warnings = conclude_boundary(row, samples);
  CHECK(row.first_call_ns == 1e9);
  CHECK(row.first_call_cached_ns == 5e3);
  CHECK(row.settling->compilations_while_timed == 2);
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].find("still warming up in 1 of 12") != std::string::npos);
}

TEST_CASE("processes that disagree widely bring a warning") {
  host_row(
      [](double size, std::size_t load) { return size + (size == 0 && load % 2 == 0 ? 500 : 51); },
      1);
}

TEST_CASE("a busy machine brings a warning") {
  auto samples = host_samples([](double size, auto) { return 51 + size; });
  samples.runs.assign(12, {.is_settled = true, .lost_share = 0.5});
  HostBoundary row;
  const auto warnings = conclude_boundary(row, samples);
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].find("busy") != std::string::npos);
}
