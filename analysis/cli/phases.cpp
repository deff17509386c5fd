#include "cli/command.hpp"

#include "cli/bench_options.hpp"
#include "cli/output_options.hpp"
#include "phases/document.hpp"
#include "phases/findings.hpp"
#include "phases/sampling.hpp"
#include "report/text.hpp"
#include "stats/verdicts.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/parallel.hpp"
#include "system/toolkit.hpp"
#include "tools/gpus.hpp"
#include "tools/meson_folder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

constexpr std::int64_t default_phase_elements = 1 << 21;
constexpr std::int64_t most_phase_elements = 1 << 27;
// The fewest on which the paired test can decide by itself.
constexpr std::int64_t default_phase_runs = 11;
constexpr double default_phase_seconds = 50;
constexpr double default_process_seconds = 30;

// The tolerances are those of ecef-f32 and black-scholes in the default experiment.
std::vector<PhasesWorkload> phase_workloads(std::uint64_t elements) {
  const auto floats = [&](std::uint64_t each) { return elements * each * sizeof(float); };
  return {{"geodetic", elements, floats(3), floats(3), 5, "m"},
          {"black-scholes", elements, floats(3), floats(2), 1e-4, "currency units"}};
}

class Phases : public Command {
public:
  std::vector<Option> options() override {
    return output_.options_after(
        {{"--only", "GLOB", &patterns_, "Only this workload, API or row, or WORKLOAD/ROW"},
         {"--elements", "N", &elements_,
          fmt::format("Points or options in each run ({})", default_phase_elements)},
         {"--runs", "N", &runs_,
          fmt::format("Fresh processes for each row, after the first ({})", default_phase_runs)},
         {"--seconds", "S", &seconds_,
          fmt::format("Stop after this time, once there are {} runs ({}; with --runs, no limit)",
                      least_observations, default_phase_seconds)},
         bench_.device_option(),
         {"--timeout", "S", &timeout_,
          fmt::format("A process that takes longer has hung ({})", default_process_seconds)},
         {"--build-dir", "DIR", &build_folder_, "Build the APIs' programs there"}});
  }

  ExitCode run() override {
    const auto elements = within<std::int64_t>(
        "--elements", elements_.value_or(default_phase_elements), 1, most_phase_elements);
    const auto limits = sampling_limits();
    const auto workloads = phase_workloads(static_cast<std::uint64_t>(elements));
    std::vector<std::string> names;
    std::ranges::transform(workloads, std::back_inserter(names), &PhasesWorkload::name);
    const RowChoice choice(patterns_, names);
    choice.require_matches(possible_rows());
    output_.check();

    const PhasesMachine machine{processor_name(), bench_.optional_gpu()};
    const auto& gpu = machine.gpu.device;
    const InterruptGuard guard;
    const ApiCandidates candidates(machine, choice, build_folder(gpu), limits.timeout_seconds);
    std::vector<RowChoice::Row> found;
    for (const auto& candidate : candidates.all()) {
      found.push_back({candidate.row.api, candidate.row.name});
    }
    choice.require_matches(found);

    PhasesResult result{.date = today(),
                        .toolkit = find_toolkit().version,
                        .processor = machine.processor,
                        .threads = static_cast<int>(usable_cores()),
                        .gpu = gpu,
                        .workloads = workloads};
    const auto lock = gpu ? lock_device(*gpu) : Descriptor();
    sample_phases(result, candidates, choice, limits);
    result.interrupted = interrupted();
    if (std::ranges::count(result.apis, Status::measured, &ApiRow::status) == 0) {
      stop_if_interrupted(); // An empty result must not replace a saved one.
    }
    conclude_phases(result);
    output_.deliver(to_text(result), render_text(phases_document(result, false)));
    return exit_code_of(result.apis, result.interrupted);
  }

private:
  [[nodiscard]] PhasesJob sampling_limits() const {
    PhasesJob limits{.runs = static_cast<std::size_t>(within<std::int64_t>(
                         "--runs", runs_.value_or(default_phase_runs), 1, 200)),
                     .timeout_seconds = within(
                         "--timeout", timeout_.value_or(default_process_seconds), 0.01, 86400.0)};
    if (seconds_ || !runs_) {
      limits.seconds =
          within("--seconds", seconds_.value_or(default_phase_seconds), 0.001, 86400.0);
    }
    return limits;
  }

  [[nodiscard]] Path build_folder(const std::optional<Device>& gpu) const {
    return build_folder_.empty() ? installation().cache / ("phases-" + (gpu ? gpu->arch : "cpu"))
                                 : own_part_of(build_folder_, "phases");
  }

  std::vector<std::string> patterns_;
  std::optional<std::int64_t> elements_;
  std::optional<std::int64_t> runs_;
  std::optional<double> seconds_;
  std::optional<double> timeout_;
  std::string build_folder_;
  BenchOptions bench_;
  OutputOptions output_;
};

} // namespace

CommandEntry phases_command() {
  return {"phases",
          "Time set-up, copies, kernel and release through CUDA, OpenCL, Vulkan and Thrust",
          {"phases", "phases --only cuda --only vulkan --elements 65536",
           "phases --only 'geodetic/*' --json phases.json"},
          std::make_unique<Phases>()};
}

} // namespace callcost
