#include "cli/phases.hpp"

#include "cli/console.hpp"
#include "cli/option_range.hpp"
#include "cli/phases/session.hpp"
#include "cli/run/bench_options.hpp"
#include "explain/phases.hpp"
#include "report/phases_document.hpp"
#include "report/text.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace callcost {
namespace {

constexpr std::int64_t default_phase_elements = 1 << 21;
constexpr std::int64_t most_phase_elements = 1 << 27;
// The fewest that the paired test can decide on.
constexpr std::int64_t default_phase_runs = 11;
constexpr double default_phase_seconds = 50;
constexpr double default_process_seconds = 30;

// The tolerances are those of ecef-f32 and black-scholes in the default experiment.
std::vector<PhasesWorkload> phase_workloads(std::uint64_t elements) {
  const auto floats = [&](std::uint64_t each) { return elements * each * sizeof(float); };
  return {{"geodetic", elements, floats(3), floats(3), 5, "m"},
          {"black-scholes", elements, floats(3), floats(2), 1e-4, "currency units"}};
}

ExitCode phases_exit_code(const PhasesResult& result) {
  const auto any = [&](ApiStatus status) {
    return std::ranges::count(result.apis, status, &ApiRow::status) > 0;
  };
  if (result.interrupted) {
    return ExitCode::interrupted;
  }
  if (any(ApiStatus::wrong)) {
    return ExitCode::check_failed;
  }
  return any(ApiStatus::failed) ? ExitCode::tool_failed : ExitCode::done;
}

// A missing or broken driver costs only the rows that need it.
PhasesMachine survey_machine(const BenchOptions& bench) {
  PhasesMachine machine{processor_name()};
  try {
    machine.gpu = bench.find_device(machine.gpu_absence);
  } catch (const Error& error) {
    if (error.code() != ExitCode::tool_failed) {
      throw;
    }
    machine.is_gpu_broken = true;
    if (machine.gpu_absence.empty()) {
      machine.gpu_absence = error.what();
    }
  }
  return machine;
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
         bench_.device_option(),
         {"--timeout", "S", &timeout_,
          fmt::format("A process that takes longer has hung ({})", default_process_seconds)},
         {"--build-dir", "DIR", &build_folder_, "Build the APIs' programs there"}});
  }

  ExitCode run() override {
    const auto elements = within<std::int64_t>(
        "--elements", elements_.value_or(default_phase_elements), 1, most_phase_elements);
    const auto runs = within<std::int64_t>("--runs", runs_.value_or(default_phase_runs), 1, 200);
    const double timeout =
        within("--timeout", timeout_.value_or(default_process_seconds), 0.01, 86400.0);
    const auto workloads = phase_workloads(static_cast<std::uint64_t>(elements));
    std::vector<std::string> names;
    std::ranges::transform(workloads, std::back_inserter(names), &PhasesWorkload::name);
    const RowChoice choice(patterns_, names);
    choice.require_matches(possible_rows());
    output_.check();

    const auto machine = survey_machine(bench_);
    const InterruptGuard guard;
    const Contenders contenders(machine, choice, build_folder(machine), timeout);
    std::vector<RowChoice::Row> found;
    for (const auto& contender : contenders.all()) {
      found.push_back({contender.row.api, contender.row.name});
    }
    choice.require_matches(found);

    PhasesResult result{.date = today(),
                        .toolkit = find_toolkit().version,
                        .processor = machine.processor,
                        .threads = static_cast<int>(std::thread::hardware_concurrency()),
                        .gpu = machine.gpu,
                        .workloads = workloads};
    const auto lock = machine.gpu ? lock_device(*machine.gpu) : Descriptor();
    sample_phases(result, contenders, choice, static_cast<std::size_t>(runs), timeout);
    result.interrupted = interrupted();
    conclude_phases(result);
    output_.deliver(to_text(result), render_text(phases_document(result, false)));
    return phases_exit_code(result);
  }

private:
  [[nodiscard]] Path build_folder(const PhasesMachine& machine) const {
    return build_folder_.empty()
               ? installation().cache / ("phases-" + (machine.gpu ? machine.gpu->arch : "cpu"))
               : Path(build_folder_);
  }

  std::vector<std::string> patterns_;
  std::optional<std::int64_t> elements_;
  std::optional<std::int64_t> runs_;
  std::optional<double> timeout_;
  std::string build_folder_;
  BenchOptions bench_;
  ResultOutput output_;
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
