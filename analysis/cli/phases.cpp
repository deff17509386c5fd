#include "cli/command.hpp"

#include "cli/bench_options.hpp"
#include "cli/output_options.hpp"
#include "phases/document.hpp"
#include "phases/sampling.hpp"
#include "report/text.hpp"
#include "stats/verdicts.hpp"
#include "system/interrupt.hpp"
#include "tools/meson_folder.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

class Phases : public Command {
public:
  std::vector<Option> options() override {
    const PhasesSettings usual;
    return output_.options_after(
        {{"--only", "GLOB", &patterns_, "Only this workload, API or row, or WORKLOAD/ROW"},
         {"--elements", "N", &elements_,
          fmt::format("Points or options in each run ({})", usual.elements)},
         {"--runs", "N", &runs_,
          fmt::format("Fresh processes for each row, after the first ({})", usual.runs)},
         {"--seconds", "S", &seconds_,
          fmt::format("Stop after this time, once there are {} runs ({}; with --runs, no limit)",
                      least_observations, *usual.seconds)},
         bench_.device_option(),
         {"--timeout", "S", &timeout_,
          fmt::format("A process that takes longer has hung ({})", usual.timeout_seconds)},
         {"--build-dir", "DIR", &build_folder_, "Build the APIs' programs there"}});
  }

  ExitCode run() override {
    const auto settings = phases_settings();
    output_.check();
    const auto gpu = bench_.optional_gpu();
    const InterruptGuard guard;
    const auto result = measure_phases(settings, gpu);
    output_.deliver(to_text(result), render_text(phases_document(result, false)));
    return exit_code_of(result.apis, result.interrupted);
  }

private:
  [[nodiscard]] PhasesSettings phases_settings() const {
    PhasesSettings settings{patterns_};
    if (elements_) {
      settings.elements =
          static_cast<std::uint64_t>(within<std::int64_t>("--elements", *elements_, 1, 1 << 27));
    }
    if (runs_) {
      settings.runs = static_cast<std::size_t>(within<std::int64_t>("--runs", *runs_, 1, 200));
      settings.seconds.reset();
    }
    if (seconds_) {
      settings.seconds = within("--seconds", *seconds_, 0.001, 86400.0);
    }
    settings.timeout_seconds =
        within("--timeout", timeout_.value_or(settings.timeout_seconds), 0.01, 86400.0);
    settings.build_folder = build_folder_.empty() ? Path() : own_part_of(build_folder_, "phases");
    return settings;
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
