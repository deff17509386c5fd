#include "cli/command.hpp"

#include "cli/bench_options.hpp"
#include "cli/output_options.hpp"
#include "experiment/calibration/document.hpp"
#include "experiment/calibration/kernel.hpp"
#include "report/text.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "tools/gpus.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// Around what a quiet data-centre GPU resolves at each length, and far enough up for a noisy one.
std::vector<KernelDuration> lengths() {
  return {{5e3, {0.02, 0.03, 0.1}},
          {45e3, {0.003, 0.005, 0.015, 0.05}},
          {630e3, {0.0007, 0.001, 0.003, 0.01}}};
}

constexpr std::int64_t default_trials = 40;

class Calibrate : public Command {
public:
  std::vector<Option> options() override {
    auto all = bench_.options();
    all.push_back(
        {"--trials", "N", &trials_,
         fmt::format("Trials at each of three kernel durations (default {})", default_trials)});
    return output_.options_after(all);
  }

  ExitCode run() override {
    const auto trials =
        within<std::int64_t>("--trials", trials_.value_or(default_trials), 1, 10000);
    output_.check();
    const auto settings = bench_.settings();
    std::string absence;
    const auto device = bench_.find_device(absence);
    if (!device) {
      throw tool_failed("calibrate measures a GPU, and " + absence,
                        "Run it on a machine with one.");
    }
    const InterruptGuard guard;
    const CalibrationKernel kernel(*device, settings);
    const auto lock = lock_device(*device);
    Calibration calibration{{.interrupted = true}, kernel.toolkit(), *device, settings.cold_l2};
    kernel.run(kernel.tune(lengths()), static_cast<int>(trials),
               [&](std::size_t index, ComparisonOutcome outcome) {
                 // The last trial was cut short.
                 if (interrupted() && !outcome.trials.empty()) {
                   outcome.trials.pop_back();
                 }
                 if (!outcome.trials.empty()) {
                   calibration.lengths.push_back(score_trials(
                       outcome.trials, lengths()[index].planted, outcome.timing_seconds));
                 }
                 take_warnings(calibration.warnings, outcome);
                 output_.checkpoint(to_text(calibration));
               });
    calibration.interrupted = interrupted();
    output_.deliver(to_text(calibration), render_text(calibration_document(calibration, false)));
    return interrupted() ? ExitCode::interrupted : ExitCode::done;
  }

private:
  std::optional<std::int64_t> trials_;
  BenchOptions bench_;
  OutputOptions output_;
};

} // namespace

CommandEntry calibrate_command() {
  return {"calibrate",
          "Measure the smallest detectable slowdown, and the false alarm rate",
          {"calibrate", "calibrate --trials 200 --cold-l2"},
          std::make_unique<Calibrate>()};
}

} // namespace callcost
