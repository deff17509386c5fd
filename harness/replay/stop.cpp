#include "replay/stop.hpp"

#include "cuda/counters.hpp"
#include "events.hpp"
#include "model/names.hpp"
#include "replay/build_launcher.hpp"
#include "replay/obstacle.hpp"
#include "trial.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

using Launchers = std::vector<std::shared_ptr<BuildLauncher>>;

// The driver raises the limit for a build with a larger stack, and would not lower it again.
class StackLimitGuard {
public:
  StackLimitGuard() {
    check(driver().cuCtxGetLimit(&bytes_, CU_LIMIT_STACK_SIZE), "ask for the stack size");
  }
  StackLimitGuard(const StackLimitGuard&) = delete;
  StackLimitGuard& operator=(const StackLimitGuard&) = delete;
  ~StackLimitGuard() { driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes_); }

private:
  std::size_t bytes_ = 0;
};

void launch_original(const StoppedProgram& program) {
  program.launch.queue(program.launch.function());
  program.gpu.await_all("", "the program's own kernel");
}

// The builds copy their variables from the program's, so these must not be left changed.
void undo_original(const StoppedProgram& program) {
  const ChunkTable written(program.gpu, program.memory.undoing());
  written.restore();
  check(driver().cuCtxSynchronize(), "restore the program's memory");
}

// Sums by atomics can agree by chance, so a difference is held against a build only after this.
bool original_keeps_repeating(const StoppedProgram& program) {
  constexpr int launches = 4;
  bool repeats = true;
  for (int launch = 0; launch < launches && repeats; ++launch) {
    undo_original(program);
    launch_original(program);
    repeats = program.memory.differences().empty();
  }
  undo_original(program);
  return repeats;
}

// Caches and clocks can move a time this far. Beyond it, the launch is not doing the same work.
void require_usual_time(const StoppedProgram& program) {
  constexpr double most_ratio = 3;
  constexpr double slack_ns = 50e3;
  constexpr int most_tries = 2;
  const double traced_ns = program.stop.traced_ns;
  const ChunkTable written(program.gpu, program.memory.undoing());
  EventTimer timer(program.gpu, false, true);
  double alone_ns = 0;
  for (int tries = 0; tries < most_tries; ++tries) {
    alone_ns = timer.time_ns({{"", [&] { program.launch.queue(program.launch.function()); },
                               [&] { written.restore(); }}})[0];
    if (std::max(alone_ns, traced_ns) <= most_ratio * std::min(alone_ns, traced_ns) + slack_ns) {
      return;
    }
  }
  throw Obstacle(
      fmt::format("a launch that took {:.3f} ms in the program took {:.3f} ms on its own, "
                  "so it depends on what goes on beside it",
                  traced_ns / 1e6, alone_ns / 1e6));
}

std::string summary_of(std::vector<std::string> differences) {
  constexpr std::size_t most_named = 3;
  if (differences.size() > most_named + 1) {
    differences[most_named] = fmt::format("{} more places", differences.size() - most_named);
    differences.resize(most_named + 1);
  }
  return listed(differences);
}

// Launches each build once, and reports how its memory compares. One that cannot be launched is
// left out.
Launchers admit(const StoppedProgram& program) {
  launch_original(program);
  program.memory.keep_result();
  require_usual_time(program);
  bool repeats = program.memory.differences().empty();
  undo_original(program);

  Launchers admitted;
  std::vector<std::string> summaries;
  for (const auto& candidate : program.stop.candidates) {
    emit({.kind = EventKind::working, .name = candidate.name});
    try {
      auto launcher = std::make_shared<BuildLauncher>(program, candidate);
      summaries.push_back(summary_of(launcher->differences()));
      admitted.push_back(std::move(launcher));
    } catch (const Error& error) {
      if (admitted.empty()) {
        throw;
      }
      emit({.kind = EventKind::failed, .name = candidate.name, .message = error.what()});
      program.gpu.await_all("");
    }
  }
  emit({.kind = EventKind::started});
  if (repeats && std::ranges::count(summaries, "") < std::ssize(summaries)) {
    repeats = original_keeps_repeating(program);
  }
  if (repeats && !summaries[0].empty()) {
    throw Obstacle(fmt::format("a fresh copy of its own code leaves other values in {}, so it "
                               "depends on where its module lies, or on state outside memory",
                               summaries[0]));
  }
  for (std::size_t index = 0; repeats && index < admitted.size(); ++index) {
    emit({.kind = EventKind::compared,
          .name = admitted[index]->candidate().name,
          .message = summaries[index]});
  }
  return admitted;
}

void time_builds(const StoppedProgram& program, const Launchers& admitted) {
  const auto& stop = program.stop;
  std::vector<Candidate> candidates;
  for (const auto& launcher : admitted) {
    candidates.push_back(launcher->candidate());
  }
  auto timed = open_trial(candidates, measure_event_timer(program.gpu));
  const auto control = std::make_shared<BuildLauncher>(program, candidates.back());
  std::vector<std::shared_ptr<Launchable>> launchers(admitted.begin(), admitted.end());
  launchers.push_back(control);
  KernelBench bench(program.gpu, launchers, false, stop.is_careful);
  SamplingBudget budget{stop.settings.seconds_per_variant,
                        launch_overhead_ns + copy_overhead_ns(control->restored_bytes()),
                        stop.settings.least_loads};
  budget.most_loads = stop.most_loads > 0 ? stop.most_loads : budget.most_loads;
  run_trial(bench, timed, budget, [&] { return program.gpu.disturbances(); });
}

void count_builds(const StoppedProgram& program, const Launchers& admitted) {
  const CounterReader reader(program.stop.settings.counters_library);
  for (const auto& launcher : admitted) {
    Event counted{.kind = EventKind::counted, .name = launcher->candidate().name};
    launcher->reload();
    const auto restore = [&] { launcher->restore(); };
    const auto launch = [&] {
      launcher->launch();
      program.gpu.await_all("");
    };
    if (program.stop.counts_instructions) {
      counted.executed = reader.executed_instructions(restore, launch);
    } else {
      counted.counters = reader.measure(restore, launch);
    }
    emit(counted);
  }
}

} // namespace

void replay_launch(const ReplayStop& stop, const InterceptedLaunch& intercepted,
                   CUfunc_cache cache_preference, const std::vector<Allocation>& allocations) {
  const StackLimitGuard stack_limit;
  Gpu gpu(stop.settings, Gpu::Context::current);
  const ProgramLaunch launch(gpu, intercepted, cache_preference);
  const auto map = map_memory(gpu, launch, stop, allocations);
  SavedMemory memory(gpu, map.regions);
  const StoppedProgram program{gpu, stop, launch, map, memory};
  const auto admitted = admit(program);
  (stop.settings.task == JobTask::count ? count_builds : time_builds)(program, admitted);
  memory.require_pinned_unchanged();
}

} // namespace callcost
