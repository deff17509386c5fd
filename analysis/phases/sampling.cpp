#include "phases/sampling.hpp"

#include "cuda/environment.hpp"
#include "model/names.hpp"
#include "phases/candidates.hpp"
#include "phases/findings.hpp"
#include "phases/workload_check.hpp"
#include "schedule/scheduler.hpp"
#include "schedule/stopwatch.hpp"
#include "stats/signed_rank.hpp"
#include "stats/verdicts.hpp"
#include "system/child_client.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/parallel.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

// The steady kernel time costs a second set-up, and varies far less than set-up does.
constexpr std::size_t rounds_per_steady_time = 3;
// A plain loop that ran for less of its wall time than this had to share its core.
constexpr double least_running_share = 0.7;

// The tolerances are those of ecef-f32 and black-scholes in the default experiment.
std::vector<PhasesWorkload> phase_workloads(std::uint64_t elements) {
  const auto floats = [&](std::uint64_t each) { return elements * each * sizeof(float); };
  return {{"geodetic", elements, floats(3), floats(3), 5, "m"},
          {"black-scholes", elements, floats(3), floats(2), 1e-4, "currency units"}};
}

// One run of a program is one observation. Every output is verified, and a program that crashes,
// hangs or is wrong is not run again.
class PhasesRounds {
public:
  PhasesRounds(PhasesResult& result, ApiCandidates& candidates, const PhasesSettings& settings)
      : result_(result), candidates_(candidates), settings_(settings) {}

  void run() {
    const Stopwatch stopwatch;
    std::vector<ApiCandidate*> runnable;
    for (auto& candidate : candidates_.all) {
      if (const auto& name = candidate.row.workload; !candidate.row.reason) {
        runnable.push_back(&candidate);
        checks_.try_emplace(name, *find_named(result_.workloads, name), scratch_file(name));
        write_file(scratch_file(name + ".output"), "");
      }
    }
    const auto observe = [&](const Indices& /*active*/, BalancedOrder& order, std::size_t round) {
      const bool takes_steady = round % rounds_per_steady_time == 0;
      for (const auto index : order.next()) {
        auto& row = runnable[index]->row;
        try {
          if (!row.reason && (takes_steady || row.api != plain_loop_api)) {
            run_once(*runnable[index], takes_steady);
          }
        } catch (const ChildFailure& failure) {
          if (interrupted()) {
            return false;
          }
          runnable[index]->rule_out(failure.status, failure.what());
          warn(fmt::format("{}/{}: {}", row.workload, row.name, failure.what()));
        }
      }
      return !settings_.seconds || stopwatch.read().wall_ns <= *settings_.seconds * 1e9 ||
             round < least_observations;
    };
    Random random(std::random_device{}());
    // The first round finds the kernel caches empty, and is not counted among the runs.
    run_sampling_loop({observe}, runnable.size(), std::array{settings_.runs + 1}, random);
    if (2 * crowded_loops_ > loops_) {
      result_.warnings.emplace_back(
          "Other programs kept this machine busy, so the times are too long, and the runs to pay "
          "back may be wrong. Run it again when the machine is idle.");
    }
  }

private:
  [[nodiscard]] Path scratch_file(const std::string& name) const {
    return absolute(scratch_.path() / name);
  }

  // harness/phases/apis/program.hpp describes the arguments.
  [[nodiscard]] Process process_of(const ApiCandidate& api, bool takes_steady) const {
    const auto& workload = *find_named(result_.workloads, api.row.workload);
    auto kernel = workload.name;
    std::ranges::replace(kernel, '-', '_');
    Process process{api.command, candidates_.folder.path(), api.environment};
    process.arguments.insert(process.arguments.end(),
                             {kernel, std::to_string(workload.elements),
                              scratch_file(workload.name), scratch_file(workload.name + ".output"),
                              std::to_string(workload.output_bytes),
                              takes_steady ? "steady" : "once"});
    // Each program's compiled kernels go to an empty folder of its own. Its first run then compiles
    // and its later ones do not, whatever the user ran before.
    const auto cache = scratch_file(workload.name + "-cache-" + api.row.name);
    create_directories(cache);
    for (const char* name : {"XDG_CACHE_HOME", "POCL_CACHE_DIR", "MESA_SHADER_CACHE_DIR",
                             "CUDA_CACHE_PATH", "__GL_SHADER_DISK_CACHE_PATH"}) {
      process.environment[name] = cache;
    }
    // OpenMP's threads then sleep, as PoCL's and lavapipe's do. Threads that spin lose whole time
    // slices when a core is shared.
    process.environment["OMP_WAIT_POLICY"] = "passive";
    return process;
  }

  void run_once(ApiCandidate& candidate, bool takes_steady) {
    auto& row = candidate.row;
    progress(fmt::format("timing {}/{}, run {} of at most {}", row.workload, row.name,
                         row.runs.size() + (row.first_run ? 2 : 1), settings_.runs + 1));
    const auto process = process_of(candidate, takes_steady);
    const Stopwatch stopwatch;
    const auto reply = run_child(process, settings_.timeout_seconds);
    const double running_share = reply.finished.processor_seconds * 1e9 / stopwatch.read().wall_ns;
    const auto times_ns =
        reply.numbers(MessageKind::times, 1 + phase_names.size() + (takes_steady ? 1 : 0));
    // Only a plain loop, which never waits, shows whether it had a core to itself.
    if (row.api == plain_loop_api) {
      ++loops_;
      crowded_loops_ += running_share < least_running_share ? 1 : 0;
    }

    const auto judgement =
        checks_.at(row.workload).judge_output(scratch_file(row.workload + ".output"));
    row.max_error = std::max(row.max_error, judgement.max_error);
    row.checked = judgement.checked > 0 ? judgement.checked : row.checked;
    if (judgement.fault) {
      throw ChildFailure(Status::wrong, *judgement.fault);
    }
    PhaseTimes times{times_ns.front()};
    std::copy_n(times_ns.begin() + 1, phase_names.size(), times.phases_ns.begin());
    if (takes_steady) {
      row.steady_samples_ns.push_back(times_ns.back());
    }
    if (row.first_run) {
      row.runs.push_back(times);
      row.status = Status::measured;
    } else {
      row.first_run = times;
    }
  }

  PhasesResult& result_;
  ApiCandidates& candidates_;
  const PhasesSettings& settings_;
  TemporaryFolder scratch_;
  std::map<std::string, WorkloadCheck> checks_; // by workload
  int loops_ = 0;
  int crowded_loops_ = 0;
};

// Only Ctrl-C leaves a row with neither a run nor a reason, and that row is left out.
void add_to_result(PhasesResult& result, const ApiRow& row) {
  if (row.api != plain_loop_api) {
    if (row.reason || !row.runs.empty()) {
      result.apis.push_back(row);
    }
  } else if (row.reason) {
    result.warnings.push_back(fmt::format("The runs to pay back are missing for {}, because its "
                                          "plain CPU loop could not be timed: {}",
                                          row.workload, *row.reason));
  } else if (!row.steady_samples_ns.empty()) {
    find_named(result.workloads, row.workload)->plain_loop_ns = median(row.steady_samples_ns);
  }
}

} // namespace

PhasesResult measure_phases(const PhasesSettings& settings, const OptionalGpu& gpu) {
  PhasesResult result{.processor = processor_name(),
                      .threads = static_cast<int>(usable_cores()),
                      .gpu = gpu.device,
                      .workloads = phase_workloads(settings.elements)};
  drop_cuda_debugging_variables();
  auto candidates = find_api_candidates(settings, gpu, result);
  result.toolkit = find_toolkit().version;
  const auto lock = gpu.device ? lock_device(*gpu.device) : Descriptor();
  PhasesRounds(result, candidates, settings).run();
  for (const auto& candidate : candidates.all) {
    add_to_result(result, candidate.row);
  }
  std::erase_if(result.workloads, [&](const PhasesWorkload& workload) {
    return std::ranges::count(result.apis, workload.name, &ApiRow::workload) == 0;
  });
  result.interrupted = interrupted();
  if (std::ranges::count(result.apis, Status::measured, &ApiRow::status) == 0) {
    stop_if_interrupted(); // An empty result must not replace a saved one.
  }
  conclude_phases(result);
  return result;
}

} // namespace callcost
