#include "phases/sampling.hpp"

#include "cuda/environment.hpp"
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
class PhasesSampler : public Sampler {
public:
  // Adds the chosen rows to the result.
  PhasesSampler(PhasesResult& result, const ApiCandidates& apis, const RowChoice& choice,
                const PhasesSettings& settings)
      : result_(result), settings_(settings), folder_(apis.folder()) {
    for (auto& workload : result.workloads) {
      const auto before = programs_.size();
      for (const auto& api : apis.all()) {
        if (choice.has(workload.name, {api.row.api, api.row.name})) {
          result.apis.emplace_back(api.row).workload = workload.name;
          if (!api.command.empty()) {
            programs_.push_back({&api, &workload, result.apis.size() - 1});
          }
        }
      }
      if (programs_.size() > before) {
        prepare(workload, apis.plain_loop());
      }
    }
  }

  void run_rounds() {
    Random random(std::random_device{}());
    // The first round finds the kernel caches empty, and is not counted among the runs.
    run_sampling_loop(*this, programs_.size(), std::array{settings_.runs + 1}, random);
    if (2 * crowded_loops_ > loops_) {
      result_.warnings.emplace_back(
          "Other programs kept this machine busy, so the times are too long, and the runs to pay "
          "back may be wrong. Run it again when the machine is idle.");
    }
  }

private:
  struct Program {
    const ApiCandidate* api;
    PhasesWorkload* workload;
    std::optional<std::size_t> row; // in the result; a plain loop has none
    std::vector<double> loop_samples_ns;
    bool has_failed = false;
  };

  [[nodiscard]] Path scratch_file(const std::string& name) const {
    return absolute(scratch_.path() / name);
  }

  void prepare(PhasesWorkload& workload, const ApiCandidate& plain_loop) {
    checks_.try_emplace(workload.name, workload, scratch_file(workload.name));
    write_file(scratch_file(workload.name + ".output"), "");
    auto& loop = programs_.emplace_back(Program{&plain_loop, &workload});
    if (plain_loop.command.empty()) {
      drop(loop, {Status::failed, *plain_loop.row.reason});
    }
  }

  bool observe(const Indices& /*active*/, BalancedOrder& order, std::size_t round) override {
    const bool takes_steady = round % rounds_per_steady_time == 0;
    for (const auto index : order.next()) {
      auto& program = programs_[index];
      if (program.has_failed || (!program.row && !takes_steady)) {
        continue;
      }
      try {
        record(program, run_once(index, takes_steady));
      } catch (const ChildFailure& failure) {
        if (interrupted()) {
          return false;
        }
        drop(program, failure);
      }
    }
    return !settings_.seconds || stopwatch_.read().wall_ns <= *settings_.seconds * 1e9 ||
           round < least_observations;
  }

  // harness/phases/apis/program.hpp describes the arguments.
  [[nodiscard]] Process process_of(std::size_t index, bool takes_steady) const {
    const auto& api = *programs_[index].api;
    const auto& workload = *programs_[index].workload;
    auto kernel = workload.name;
    std::ranges::replace(kernel, '-', '_');
    Process process{.arguments = api.command, .folder = folder_, .environment = api.environment};
    process.arguments.insert(process.arguments.end(),
                             {kernel, std::to_string(workload.elements),
                              scratch_file(workload.name), scratch_file(workload.name + ".output"),
                              std::to_string(workload.output_bytes),
                              takes_steady ? "steady" : "once"});
    // Each program's compiled kernels go to an empty folder of its own. Its first run then compiles
    // and its later ones do not, whatever the user ran before.
    const auto cache = scratch_file(fmt::format("cache-{}", index));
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

  // Gives the wall time, the phases, and the steady kernel time if that was taken.
  std::vector<double> run_once(std::size_t index, bool takes_steady) {
    const auto& program = programs_[index];
    const auto process = process_of(index, takes_steady);
    const Stopwatch stopwatch;
    const auto reply = run_child(process, settings_.timeout_seconds);
    const double running_share = reply.finished.processor_seconds * 1e9 / stopwatch.read().wall_ns;
    auto times = reply.numbers(MessageKind::times, 1 + phase_names.size() + (takes_steady ? 1 : 0));

    const auto& name = program.workload->name;
    const auto judgement = checks_.at(name).judge_output(scratch_file(name + ".output"));
    if (program.row) {
      auto& row = result_.apis[*program.row];
      row.max_error = std::max(row.max_error, judgement.max_error);
      if (judgement.checked > 0) {
        row.checked = judgement.checked;
      }
    } else {
      // Only a plain loop, which never waits, shows whether it had a core to itself.
      ++loops_;
      crowded_loops_ += running_share < least_running_share ? 1 : 0;
    }
    if (judgement.fault) {
      throw ChildFailure(Status::wrong, *judgement.fault);
    }
    return times;
  }

  void record(Program& program, const std::vector<double>& times_ns) {
    if (!program.row) {
      program.loop_samples_ns.push_back(times_ns.back());
      program.workload->plain_loop_ns = median(program.loop_samples_ns);
      return;
    }
    auto& row = result_.apis[*program.row];
    PhaseTimes times{times_ns.front()};
    std::copy_n(times_ns.begin() + 1, phase_names.size(), times.phases_ns.begin());
    if (times_ns.size() > 1 + phase_names.size()) {
      row.steady_samples_ns.push_back(times_ns.back());
    }
    if (row.first_run) {
      row.runs.push_back(times);
      row.status = Status::measured;
    } else {
      row.first_run = times;
    }
    progress(fmt::format("timing {}/{}, run {} of at most {}", row.workload, row.name,
                         row.runs.size() + 1, settings_.runs + 1));
  }

  // Times that came before a wrong answer or a crash are not to be trusted either.
  void drop(Program& program, const ChildFailure& failure) {
    program.has_failed = true;
    if (!program.row) {
      program.workload->plain_loop_ns.reset();
      result_.warnings.push_back(
          fmt::format("The runs to pay back are missing for {}, because its plain CPU loop could "
                      "not be timed: {}",
                      program.workload->name, failure.what()));
      return;
    }
    auto& row = result_.apis[*program.row];
    row.status = failure.status;
    row.reason = failure.what();
    row.first_run.reset();
    row.runs.clear();
    row.steady_samples_ns.clear();
    warn(fmt::format("{}/{}: {}", row.workload, row.name, failure.what()));
  }

  PhasesResult& result_;
  const PhasesSettings& settings_;
  Path folder_; // of the programs and their kernels
  Stopwatch stopwatch_;
  TemporaryFolder scratch_;
  std::map<std::string, WorkloadCheck> checks_; // by workload
  std::vector<Program> programs_;
  int loops_ = 0;
  int crowded_loops_ = 0;
};

} // namespace

PhasesResult measure_phases(const PhasesSettings& settings, const OptionalGpu& gpu) {
  PhasesResult result{.date = today(),
                      .processor = processor_name(),
                      .threads = static_cast<int>(usable_cores()),
                      .gpu = gpu.device,
                      .workloads = phase_workloads(settings.elements)};
  std::vector<std::string> names;
  std::ranges::transform(result.workloads, std::back_inserter(names), &PhasesWorkload::name);
  const RowChoice choice(settings.only, names);
  drop_cuda_debugging_variables();
  const auto cache = installation().cache / ("phases-" + (gpu.device ? gpu.device->arch : "cpu"));
  choice.require_matches(possible_rows());
  const ApiCandidates apis({result.processor, gpu}, choice,
                           settings.build_folder.empty() ? cache : settings.build_folder,
                           settings.timeout_seconds);
  result.toolkit = find_toolkit().version;

  const auto lock = gpu.device ? lock_device(*gpu.device) : Descriptor();
  PhasesSampler(result, apis, choice, settings).run_rounds();
  std::erase_if(result.workloads, [&](const PhasesWorkload& workload) {
    return std::ranges::count(result.apis, workload.name, &ApiRow::workload) == 0;
  });
  // Only Ctrl-C leaves a row with neither a run nor a reason.
  std::erase_if(result.apis, [](const ApiRow& row) { return row.runs.empty() && !row.reason; });
  result.interrupted = interrupted();
  if (std::ranges::count(result.apis, Status::measured, &ApiRow::status) == 0) {
    stop_if_interrupted(); // An empty result must not replace a saved one.
  }
  conclude_phases(result);
  return result;
}

} // namespace callcost
