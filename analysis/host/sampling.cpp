#include "host/sampling.hpp"

#include "host/findings.hpp"
#include "model/names.hpp"
#include "schedule/scheduler.hpp"
#include "stats/verdicts.hpp"
#include "system/child_client.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/parallel.hpp"
#include "system/toolkit.hpp"
#include "tools/meson_folder.hpp"
#include "tools/runtimes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

// Processes with an empty kernel cache compile for a second each, so there are few of them.
constexpr int cold_processes = 3;

// harness/hosts/timing_loop/timing_loop.cpp describes the plan. The process runs in `scratch`,
// which also takes its crash dumps and its cache of kernels.
ChildReply run_runtime_process(const RuntimeProcess& runtime, const std::string& plan,
                               const Path& scratch, double timeout_seconds) {
  Process process{.arguments = runtime.command,
                  .folder = scratch,
                  .environment = runtime.environment,
                  .input = absolute(scratch / "plan")};
  write_file(process.input, plan);
  for (const auto& variable : runtime.cache_variables) {
    process.environment[variable] = absolute(scratch);
  }
  try {
    return run_child(process, timeout_seconds);
  } catch (const Error& error) {
    throw ChildFailure(Status::failed, error.what());
  }
}

// One observation is a fresh process: where the loader puts the code, and what the JIT makes of it,
// differ from one process to the next and not within one.
class RuntimeBench : public Bench {
public:
  RuntimeBench(const RuntimeProcess& runtime, double timeout_seconds)
      : runtime_(runtime), timeout_seconds_(timeout_seconds) {}

  void reload(const Indices& /*order*/) override {}

  std::vector<double> time_ns(const Indices& sequence) override {
    auto plan = fmt::format("{}\n", planned.size());
    for (const auto& [size, is_plain] : planned) {
      plan += fmt::format("{} {:d}\n", size, is_plain);
    }
    for (const auto index : sequence) {
      plan += fmt::format("{}\n", index);
    }
    reply = run_runtime_process(runtime_, plan, scratch_.path(), timeout_seconds_);
    calls = reply.numbers(MessageKind::calls, planned.size());
    const auto warm_up = reply.numbers(MessageKind::warm_up, 3);
    report = {reply.numbers(MessageKind::first_call, 1)[0], warm_up[0], warm_up[1] != 0,
              warm_up[2]};
    if (reply.messages.contains(MessageKind::compilations)) {
      const auto counts = reply.numbers(MessageKind::compilations, 2);
      report.compilations = std::llround(counts[0]);
      report.compilations_while_timed = std::llround(counts[1]);
    }
    return reply.numbers(MessageKind::times, sequence.size());
  }

  std::vector<std::pair<std::uint64_t, bool>> planned; // a size, and whether the call is plain
  // What the latest process said.
  ChildReply reply;
  ProcessReport report;
  std::vector<double> calls; // in one batch, by candidate

private:
  const RuntimeProcess& runtime_;
  double timeout_seconds_;
  TemporaryFolder scratch_;
};

HostSamples take_samples(HostBoundary& row, const RuntimeProcess& runtime,
                         const HostSettings& settings) {
  HostSamples samples;
  RuntimeBench bench(runtime, settings.timeout_seconds);
  for (std::uint64_t size = 0; size <= settings.largest_size; size = size == 0 ? 1 : 10 * size) {
    samples.sizes.push_back(size);
    const auto plain = samples.candidates.size();
    samples.candidates.insert(samples.candidates.end(),
                              {{plain_call_name, plain}, {row.name, plain}});
    bench.planned.insert(bench.planned.end(), {{size, true}, {size, false}});
  }
  bench.planned.push_back(bench.planned[add_control(samples.candidates)]);

  // The scheduler shares its budget among the observations of its last checkpoint.
  const SamplingBudget budget{.seconds_per_candidate = settings.seconds_per_size *
                                                       static_cast<double>(checkpoints.back()) /
                                                       static_cast<double>(settings.processes),
                              .least_loads = settings.processes,
                              .most_loads = settings.processes,
                              .warm_up_ns = 0};
  auto batches = samples.candidates;
  Random random{std::random_device{}()};
  sample(bench, batches, budget, random, [&](const ObservationNs& load) {
    for (std::size_t index = 0; index < load.size(); ++index) {
      for (double& time_ns : samples.candidates[index].samples_ns.emplace_back(load[index])) {
        // Rounded to a tenth of a picosecond, which halves the result's size.
        time_ns = std::round(time_ns / bench.calls[index] * 1e4) / 1e4;
      }
    }
    samples.runs.push_back(bench.report);
    progress(fmt::format("timing {}, process {} of {}", row.name, samples.runs.size(),
                         settings.processes));
  });
  row.runtime = bench.reply.text(MessageKind::runtime);
  if (const auto device = bench.reply.text(MessageKind::device); !device.empty()) {
    row.device = device;
  }

  for (int count = 0; count < cold_processes && !runtime.cache_variables.empty(); ++count) {
    const TemporaryFolder empty_cache;
    samples.cold_first_ns.push_back(
        run_runtime_process(runtime, "0\n", empty_cache.path(), settings.timeout_seconds)
            .numbers(MessageKind::first_call, 1)[0]);
  }
  return samples;
}

// Fills in the row's figures, or the reason why it has none. Returns warnings.
std::vector<std::string> measure_boundary(HostBoundary& row, RuntimeProcess runtime,
                                          const HostSettings& settings,
                                          const std::optional<Device>& gpu) {
  Descriptor lock;
  if (gpu && (runtime.needs_cuda || runtime.may_use_gpu)) {
    lock = lock_device(*gpu);
    runtime.environment["CALLCOST_DEVICE"] = std::to_string(gpu->ordinal);
  }
  std::vector<std::string> warnings;
  try {
    warnings = conclude_boundary(row, take_samples(row, runtime, settings));
  } catch (const ChildFailure& failure) {
    stop_if_interrupted();
    row.status = failure.status;
    row.reason = failure.what();
  }
  if (gpu && runtime.may_use_gpu && row.device && *row.device != gpu->name) {
    warnings.push_back(fmt::format(
        "{} ran on {}, and not on the {}. To let OpenCL find NVIDIA's driver, put the line "
        "libnvidia-opencl.so.1 in /etc/OpenCL/vendors/nvidia.icd.",
        row.name, *row.device, gpu->name));
  }
  return warnings;
}

void choose_rows(std::vector<RuntimeProcess>& processes, const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  std::ranges::transform(processes, std::back_inserter(names), &RuntimeProcess::name);
  for (const auto& pattern : patterns) {
    if (std::ranges::none_of(names, [&](auto& name) { return matches_glob(pattern, name); })) {
      throw bad_input(fmt::format("--only {} matches no boundary", pattern),
                      fmt::format("Did you mean {}? There are {}.",
                                  listed(nearest_names(pattern, names, 1)), listed(names)));
    }
  }
  std::erase_if(processes, [&](const RuntimeProcess& runtime) {
    return !patterns.empty() && std::ranges::none_of(patterns, [&](auto& pattern) {
      return matches_glob(pattern, runtime.name);
    });
  });
}

MesonProject hosts_project(const DetectedRuntimes& detected, const std::optional<Device>& device) {
  MesonProject project{installation().source_root / "harness/hosts", detected.meson_options};
  const auto toolkit = find_toolkit();
  project.options.push_back("-Dnvcc=" + toolkit.nvcc.string());
  project.options.push_back("-Dtoolkit_include=" + toolkit.headers.string());
  if (device) {
    project.options.push_back("-Darch=" + device->arch);
  }
  return project;
}

// One row for each runtime process, with a reason if this machine cannot run it.
std::vector<HostBoundary> plan_rows(const DetectedRuntimes& detected, const OptionalGpu& gpu) {
  const auto obstacle = gpu.obstacle_for(find_toolkit());
  std::vector<HostBoundary> rows;
  for (const auto& runtime : detected.rows) {
    auto& row = rows.emplace_back(HostBoundary{runtime.name, runtime.method});
    if (!runtime.missing.empty()) {
      row.status = Status::unavailable;
      row.reason = how_to_install(detected, runtime.missing);
    } else if (runtime.needs_cuda && obstacle) {
      row.status = gpu.status_without;
      row.reason = obstacle;
    }
  }
  return rows;
}

// A runtime process that does not compile costs its row. All are built together, and one by one
// only to tell which failed.
void build_rows(const MesonFolder& folder, std::vector<HostBoundary>& rows) {
  std::vector<std::string> targets;
  for (const auto& row : rows) {
    if (!row.reason) {
      targets.push_back(row.name);
    }
  }
  if (targets.empty() || !folder.build(targets)) {
    return;
  }
  for (auto& row : rows) {
    if (const auto failure = row.reason ? std::nullopt : folder.why_unbuilt(row.name)) {
      row.status = Status::failed;
      row.reason = failure;
    }
  }
}

} // namespace

HostResult measure_host(const HostSettings& settings, const OptionalGpu& gpu,
                        const std::function<void(const HostResult&)>& after_row) {
  const auto build_folder = weakly_canonical(absolute(
      settings.build_folder.empty() ? installation().cache / "hosts" : settings.build_folder));
  auto detected = detect_runtimes(build_folder);
  choose_rows(detected.rows, settings.only);
  auto rows = plan_rows(detected, gpu);
  const MesonFolder folder(hosts_project(detected, gpu.device), build_folder);
  build_rows(folder, rows);
  HostResult result{{.interrupted = true},
                    {processor_name(), static_cast<int>(usable_cores())},
                    static_cast<int>(settings.processes)};
  try {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (!rows[index].reason) {
        std::ranges::copy_if(
            measure_boundary(rows[index], detected.rows[index], settings, gpu.device),
            std::back_inserter(result.warnings),
            [&](const auto& warning) { return std::ranges::count(result.warnings, warning) == 0; });
      }
      result.boundaries.push_back(rows[index]);
      after_row(result);
    }
    result.interrupted = false;
  } catch (const Error& error) {
    // An empty result must not replace a saved one.
    if (error.code() != ExitCode::interrupted || result.boundaries.empty()) {
      throw;
    }
  }
  return result;
}

} // namespace callcost
