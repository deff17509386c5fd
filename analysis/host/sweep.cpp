#include "host/sweep.hpp"

#include "host/runtime_process.hpp"
#include "schedule/scheduler.hpp"
#include "stats/verdicts.hpp"
#include "system/console.hpp"

#include <fmt/core.h>

#include <cmath>

namespace callcost {
namespace {

// Compiling takes a second, so there are few of these.
constexpr int cold_processes = 3;

// A load is a fresh process: where the loader puts the code, and what the JIT makes of it, differ
// from one process to the next and not within one.
class RuntimeBench : public Bench {
public:
  RuntimeBench(const RuntimeProcess& runtime, std::vector<PlannedBatch> candidates,
               double timeout_seconds)
      : runtime_(runtime), candidates_(std::move(candidates)), timeout_seconds_(timeout_seconds) {}

  void reload(const std::vector<std::size_t>&) override {}

  std::vector<double> time_ns(const std::vector<std::size_t>& sequence) override {
    last =
        run_runtime_process(runtime_, {candidates_, sequence}, scratch_.path(), timeout_seconds_);
    return last.batch_ns;
  }

  ProcessAnswer last;

private:
  const RuntimeProcess& runtime_;
  std::vector<PlannedBatch> candidates_;
  double timeout_seconds_;
  TemporaryFolder scratch_;
};

std::vector<std::uint64_t> sizes_up_to(std::uint64_t largest) {
  std::vector<std::uint64_t> sizes{0};
  for (std::uint64_t size = 1; size <= largest; size *= 10) {
    sizes.push_back(size);
  }
  return sizes;
}

HostSamples take_samples(HostBoundary& row, const RuntimeProcess& runtime,
                         const SweepSettings& settings) {
  HostSamples samples{sizes_up_to(settings.largest_size)};
  std::vector<PlannedBatch> planned;
  for (const auto size : samples.sizes) {
    const auto plain = samples.candidates.size();
    samples.candidates.insert(samples.candidates.end(),
                              {{plain_call_name, plain}, {row.name, plain}});
    planned.insert(planned.end(), {{size, true}, {size, false}});
  }
  planned.push_back(planned[add_control(samples.candidates)]);

  // The scheduler shares its budget among the loads of its last checkpoint.
  const SamplingBudget budget{.seconds_per_candidate = settings.seconds_per_size *
                                                       static_cast<double>(checkpoints.back()) /
                                                       static_cast<double>(settings.processes),
                              .least_loads = settings.processes,
                              .most_loads = settings.processes,
                              .warm_up_ns = 0};
  RuntimeBench bench(runtime, planned, settings.timeout_seconds);
  auto batches = samples.candidates;
  Random random{std::random_device{}()};
  sample(bench, batches, budget, random, [&](const ObservationNs& load) {
    for (std::size_t index = 0; index < load.size(); ++index) {
      for (double& time_ns : samples.candidates[index].samples_ns.emplace_back(load[index])) {
        // To a tenth of a picosecond, which halves the result's size.
        time_ns = std::round(time_ns / bench.last.calls[index] * 1e4) / 1e4;
      }
    }
    samples.runs.push_back(bench.last.run);
    progress(fmt::format("timing {}, process {} of {}", row.name, samples.runs.size(),
                         settings.processes));
  });
  row.runtime = bench.last.runtime;
  if (!bench.last.device.empty()) {
    row.device = bench.last.device;
  }

  for (int count = 0; count < cold_processes && !runtime.cache_variables.empty(); ++count) {
    const TemporaryFolder empty_cache;
    samples.cold_first_ns.push_back(
        run_runtime_process(runtime, {}, empty_cache.path(), settings.timeout_seconds)
            .run.first_call_ns);
  }
  return samples;
}

} // namespace

std::vector<std::string> sweep_boundary(HostBoundary& row, const RuntimeProcess& runtime,
                                        const SweepSettings& settings) {
  try {
    return conclude_boundary(row, take_samples(row, runtime, settings));
  } catch (const LostRow& lost) {
    row.status = lost.status;
    row.reason = lost.what();
    return {};
  }
}

} // namespace callcost
