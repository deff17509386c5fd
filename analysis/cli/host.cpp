#include "cli/command.hpp"

#include "cli/bench_options.hpp"
#include "cli/output_options.hpp"
#include "host/document.hpp"
#include "host/sweep.hpp"
#include "model/names.hpp"
#include "report/text.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/parallel.hpp"
#include "system/toolkit.hpp"
#include "tools/gpus.hpp"
#include "tools/meson_folder.hpp"
#include "tools/runtimes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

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
  project.options.push_back("-Dtoolkit_include=" + (toolkit.root / "include").string());
  if (device) {
    project.options.push_back("-Darch=" + device->arch);
  }
  return project;
}

// A runtime process that does not compile costs its row. They build together, and singly only to
// tell which.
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

class Host : public Command {
public:
  std::vector<Option> options() override {
    const SweepSettings usual;
    return output_.options_after(
        {{"--only", "GLOB", &only_, "Only the boundaries that match; may be repeated"},
         {"--largest", "N", &largest_,
          fmt::format("Sum the powers of ten up to this many doubles ({})", usual.largest_size)},
         {"--processes", "N", &processes_,
          fmt::format("Fresh processes for each boundary ({})", usual.processes)},
         {"--seconds", "S", &seconds_,
          fmt::format("Time for each size of each boundary ({})", usual.seconds_per_size)},
         {"--timeout", "S", &timeout_,
          fmt::format("A call that takes longer has hung ({})", usual.timeout_seconds)},
         gpu_.device_option(),
         {"--build-dir", "DIR", &build_folder_, "Build the bridges there"}});
  }

  ExitCode run() override {
    const auto settings = sweep_settings();
    output_.check();
    const auto build_folder =
        weakly_canonical(absolute(build_folder_.empty() ? installation().cache / "hosts"
                                                        : own_part_of(build_folder_, "hosts")));
    auto detected = detect_runtimes(build_folder);
    choose_rows(detected.rows, only_);
    auto rows = plan_rows(detected);

    const InterruptGuard guard;
    const MesonFolder folder(hosts_project(detected, device_), build_folder);
    build_rows(folder, rows);
    HostResult result{today(),
                      {processor_name(), static_cast<int>(usable_cores())},
                      static_cast<int>(settings.processes),
                      true};
    try {
      for (std::size_t index = 0; index < rows.size(); ++index) {
        if (!rows[index].reason) {
          std::ranges::copy_if(measure(rows[index], detected.rows[index], settings),
                               std::back_inserter(result.warnings), [&](const auto& warning) {
                                 return std::ranges::count(result.warnings, warning) == 0;
                               });
        }
        result.boundaries.push_back(rows[index]);
        output_.checkpoint(to_text(result));
      }
      result.interrupted = false;
    } catch (const Error& error) {
      // An empty result must not replace a saved one.
      if (error.code() != ExitCode::interrupted || result.boundaries.empty()) {
        throw;
      }
    }
    output_.deliver(to_text(result), render_text(host_document(result, false)));
    return exit_code_of(result.boundaries, result.interrupted);
  }

private:
  [[nodiscard]] SweepSettings sweep_settings() const {
    const SweepSettings usual;
    const auto count = [](const char* option, auto given, auto preset, int low, int high) {
      return static_cast<std::size_t>(within<std::int64_t>(
          option, given.value_or(static_cast<std::int64_t>(preset)), low, high));
    };
    // Fewer than seven processes give no interval, and a larger sum would not be exact.
    return {count("--largest", largest_, usual.largest_size, 1, 100'000'000),
            count("--processes", processes_, usual.processes, 7, 48),
            within("--seconds", seconds_.value_or(usual.seconds_per_size), 0.001, 60.0),
            within("--timeout", timeout_.value_or(usual.timeout_seconds), 0.5, 86400.0)};
  }

  // One for each runtime process, with a reason if it cannot run.
  std::vector<HostBoundary> plan_rows(const DetectedRuntimes& detected) {
    const auto gpu = gpu_.optional_gpu();
    device_ = gpu.device;
    std::vector<HostBoundary> rows;
    for (const auto& runtime : detected.rows) {
      auto& row = rows.emplace_back(HostBoundary{runtime.name, runtime.method});
      if (!runtime.missing.empty()) {
        row.status = Status::unavailable;
        row.reason = how_to_install(detected, runtime.missing);
      } else if (runtime.needs_cuda && !device_) {
        row.status = gpu.status_without;
        row.reason = gpu.reason_without;
      }
    }
    return rows;
  }

  std::vector<std::string> measure(HostBoundary& row, RuntimeProcess runtime,
                                   const SweepSettings& settings) const {
    Descriptor lock;
    if (device_ && (runtime.needs_cuda || runtime.may_use_gpu)) {
      lock = lock_device(*device_);
      runtime.environment["CALLCOST_DEVICE"] = std::to_string(device_->ordinal);
    }
    auto warnings = sweep_boundary(row, runtime, settings);
    if (device_ && runtime.may_use_gpu && row.device && *row.device != device_->name) {
      warnings.push_back(
          fmt::format("{} ran on {}, and not on the {}. To show it NVIDIA's driver, "
                      "write libnvidia-opencl.so.1 in /etc/OpenCL/vendors/nvidia.icd.",
                      row.name, *row.device, device_->name));
    }
    return warnings;
  }

  std::vector<std::string> only_;
  std::optional<std::int64_t> largest_;
  std::optional<std::int64_t> processes_;
  std::optional<double> seconds_;
  std::optional<double> timeout_;
  std::string build_folder_;
  BenchOptions gpu_;
  std::optional<Device> device_;
  OutputOptions output_;
};

} // namespace

CommandEntry host_command() {
  return {"host",
          "Time calls on the host: C++, Lua, Java, .NET, Python, OpenCL and CUDA launches",
          {"host", "host --only pinvoke --only jna", "host --only 'cuda-*' --json host.json"},
          std::make_unique<Host>()};
}

} // namespace callcost
