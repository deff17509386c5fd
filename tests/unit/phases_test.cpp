#include "phases/findings.hpp"
#include "phases/platforms.hpp"
#include "stats/verdicts.hpp"

#include <doctest/doctest.h>

#include <numeric>

using namespace callcost;

namespace {

PhaseTimes run_of(const ByPhase<double>& phases_ns) {
  return {std::accumulate(phases_ns.begin(), phases_ns.end(), 0.0), phases_ns};
}

ApiRow sampled_row(const std::string& api, const std::string& hardware, double setup_ns) {
  ApiRow row{.name = api + "-" + hardware,
             .api = api,
             .workload = "geodetic",
             .hardware = hardware,
             .status = Status::measured,
             .steady_samples_ns = {1e6, 50e6, 1e6}};
  for (int run = 0; run < 11; ++run) {
    row.runs.push_back(run_of({setup_ns * (1 + run / 1000.0), 4e6, 2e6, 4e6, 10e6}));
  }
  return row;
}

} // namespace

TEST_CASE("the typical run adds up, where the phases' own medians would not") {
  // Each run is slow in another phase, so every median is 1 and every wall time over 100.
  const auto typical =
      typical_run({run_of({101, 1, 1, 1, 1}), run_of({1, 102, 1, 1, 1}), run_of({1, 1, 103, 1, 1}),
                   run_of({1, 1, 1, 104, 1}), run_of({1, 1, 1, 1, 9000})});
  CHECK(typical.wall_ns == doctest::Approx(107));
  CHECK(run_of(typical.phases_ns).wall_ns == doctest::Approx(107));
  CHECK(typical.phases_ns[4] == doctest::Approx(1));
}

TEST_CASE("the pay-back count is the first at which the job is no slower than the loop") {
  CHECK(runs_to_pay_back(101, 1, 11) == 10);
  CHECK(runs_to_pay_back(102, 1, 11) == 11);
  CHECK(runs_to_pay_back(1, 2, 11) == 1);
  CHECK_FALSE(runs_to_pay_back(101, 11, 11));
}

TEST_CASE("rows are compared on their own hardware alone") {
  PhasesResult result{.workloads = {{.name = "geodetic", .plain_loop_ns = 11e6}},
                      .apis = {{.name = "broken", .workload = "geodetic", .hardware = "gpu"},
                               sampled_row("cuda", "gpu", 300e6),
                               sampled_row("thrust", "cpu", 10e6),
                               sampled_row("opencl", "gpu", 900e6),
                               sampled_row("vulkan", "gpu", 100e6),
                               sampled_row("opencl", "cpu", 10e6)}};
  conclude_phases(result);
  const auto& rows = result.apis;
  CHECK_FALSE(rows[0].typical);
  CHECK_FALSE(rows[1].ratio);
  CHECK_FALSE(rows[2].ratio);
  CHECK(rows[4].ratio->to == "cuda-gpu");
  CHECK(rows[4].ratio->verdict == Verdict::faster);
  CHECK(rows[5].ratio->to == "thrust-cpu");
  CHECK(rows[5].ratio->verdict == Verdict::same);
  CHECK(rows[1].steady_kernel_ns == 1e6);
  CHECK(*rows[1].overhead_in_kernels == doctest::Approx(319.5));
  CHECK(rows[1].payback_runs == 33);

  const auto groups = comparison_groups(result);
  REQUIRE(groups.size() == 2);
  const auto gap = telling_gap(groups[0]);
  REQUIRE(gap);
  CHECK(gap->slower == &rows[1]);
  CHECK(gap->faster == &rows[4]);
  CHECK(gap->phase == 0);
  CHECK_FALSE(telling_gap(groups[1]));
}

TEST_CASE("seven runs decide only between rows that do not overlap") {
  const auto verdict_of = [](double setup_ns, double slowest_baseline_ns) {
    PhasesResult result{
        .workloads = {{.name = "geodetic"}},
        .apis = {sampled_row("cuda", "gpu", 300e6), sampled_row("vulkan", "gpu", setup_ns)}};
    for (auto& row : result.apis) {
      row.runs.resize(least_observations);
    }
    result.apis[0].runs[0].wall_ns = slowest_baseline_ns;
    conclude_phases(result);
    return result.apis[1].ratio->verdict;
  };
  CHECK(verdict_of(400e6, 400e6) == Verdict::slower);
  CHECK(verdict_of(400e6, 421e6) == Verdict::undecided);
  CHECK(verdict_of(200e6, 400e6) == Verdict::faster);
}

TEST_CASE("each platform gives one device, and CUDA's own where it has that") {
  const auto devices = one_for_each_platform(
      {{"NVIDIA CUDA\tgpu\tH100\t580\taa01", "NVIDIA CUDA\tgpu\tH100\t580\taa02"},
       {"Intel(R) OpenCL\tcpu\tXeon\t1\t0000", "Intel(R) OpenCL Graphics\tother\tFPGA\t2\t0000",
        "Intel(R) OpenCL Graphics\tgpu\tArc\t2\tbb01"}},
      bare_uuid("GPU-aa-02"));
  REQUIRE(devices.size() == 3);
  CHECK(devices[0].platform == "nvidia");
  CHECK(devices[0].index == 1);
  CHECK(devices[1].platform == "intel");
  CHECK(devices[1].uuid.empty());
  CHECK(devices[2].platform == "intel-2");
  CHECK(devices[2].name == "Arc");
  CHECK(devices[2].listing == 1);
  CHECK(devices[2].index == 2);
}
