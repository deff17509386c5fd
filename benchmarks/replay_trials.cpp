// Says what a build costs in replay, and how often identical cubins are called different. On a GPU:
//
//   ninja -C out/program tests/replay-trials
//   out/program/tests/replay-trials TRIALS PROGRAM [ARGUMENTS]
//
// Each trial stops at a launch of the program's slowest kernel, and times 20 copies of its own
// cubin as if they were 20 builds. A build should take at most 0.25 s if the launch takes a
// millisecond or less, and at most 1% of the copies should be called slower or faster.

#include "audit/replay_timer.hpp"
#include "project/build_step.hpp"
#include "tools/gpus.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr std::size_t builds = 20;

ReplayStop stop_in(const KernelModule& module, const KernelTrace& trace, const Path& instrument) {
  const auto& durations_ns = trace.by_process.at(0).durations_ns;
  ReplayStop stop{
      .symbol = module.symbol,
      .launch = durations_ns.size() - 1,
      .traced_ns = durations_ns.back(),
      .settings = {.instrument = instrument, .seconds_per_variant = replay_seconds_per_build},
      .variables = module.variables};
  for (std::size_t index = 0; index <= builds; ++index) {
    stop.candidates.push_back(
        {.name = std::to_string(index),
         .baseline = "0",
         .cubin = module.cubin,
         .symbol = module.symbol,
         .symbol_copies = match_variables(module.variables, module.variables).copies});
  }
  return stop;
}

int run_trials(std::size_t trials, const Words& command) {
  const auto toolkit = find_toolkit({});
  const auto device =
      list_devices(installation().programs.parent_path() / "callcost-harness").devices.at(0);
  const auto lock = lock_device(device);
  const ProgramRunner runner({command}, {command[0]}, toolkit);
  const auto usual = runner.run(command[0], {.lists_launches = true});
  const auto& [name, trace] = *std::ranges::max_element(
      usual.kernels, {}, [](const auto& kernel) { return kernel.second.total_ns; });
  const TemporaryFolder folder;
  const auto instrument = folder.path() / "instrument.cubin";
  write_file(instrument, compile_instrument({.program = toolkit.nvcc}, device.arch));
  const auto stop = stop_in(modules_of(command[0], device, toolkit, folder.path()).at(name).at(0),
                            trace, instrument);

  double seconds = 0;
  const auto note_time = [&](const ProgramRun& run) {
    seconds = run.seconds;
    return std::optional<std::string>();
  };
  std::size_t different = 0;
  for (const auto& outcome :
       run_stops({runner, command[0], 60, note_time}, {10, std::vector(trials, stop)})) {
    if (outcome.obstacle) {
      throw bad_input(name + " was not replayed, because " + *outcome.obstacle, "");
    }
    for (const auto& conclusion : conclude(outcome.trials.at(0))) {
      const auto verdict = conclusion.ratio.value_or(Ratio()).verdict;
      different += verdict == Verdict::slower || verdict == Verdict::faster ? 1 : 0;
    }
  }
  const auto copies = static_cast<double>(trials * builds);
  fmt::print("a launch of {:.3f} ms: {:.3f} s for each build, with the program's own run; {} of {} "
             "copies were called different\n",
             stop.traced_ns / 1e6, seconds / copies, different, copies);
  return seconds / copies > 0.25 || static_cast<double>(different) > 0.01 * copies ? 1 : 0;
}

} // namespace
} // namespace callcost

int main(int count, char** words) {
  try {
    if (count < 3) {
      throw callcost::bad_input("usage: replay-trials TRIALS PROGRAM [ARGUMENTS]", "");
    }
    return callcost::run_trials(std::stoul(words[1]), {words + 2, words + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
