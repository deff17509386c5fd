#include "phases/rounds.hpp"

#include "events.hpp"
#include "phases/workload_check.hpp"
#include "schedule/stopwatch.hpp"
#include "stats/balanced_order.hpp"
#include "stats/verdicts.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <iterator>
#include <numeric>
#include <sstream>

namespace callcost {
namespace {

// The steady kernel time costs a second set-up, and varies far less than set-up does.
constexpr std::size_t rounds_per_steady_time = 3;
constexpr double least_idle_share = 0.7;

// Each candidate's compiled kernels go to an empty folder of its own. Its first run then compiles
// and its later ones do not, whatever the user ran before.
std::map<std::string, std::string> kernel_caches_in(const Path& folder) {
  create_directories(folder);
  std::map<std::string, std::string> variables;
  for (const char* name : {"XDG_CACHE_HOME", "POCL_CACHE_DIR", "MESA_SHADER_CACHE_DIR",
                           "CUDA_CACHE_PATH", "__GL_SHADER_DISK_CACHE_PATH"}) {
    variables[name] = folder;
  }
  return variables;
}

std::vector<double> times_in(const std::string& output) {
  constexpr std::string_view marker = "\ncallcost-times ";
  const auto start = output.rfind(marker);
  if (start == std::string::npos) {
    return {};
  }
  std::istringstream line(output.substr(start, output.find('\n', start + 1) - start));
  line.ignore(marker.size());
  return {std::istream_iterator<double>(line), {}};
}

class Rounds {
public:
  explicit Rounds(const PhasesJob& job) : job_(job), scratch_(job.scratch) {
    for (const auto& workload : job.workloads) {
      checks_.try_emplace(workload.name, workload, scratch_ / workload.name);
      write_file(output_file_of(workload), "");
    }
  }

  [[nodiscard]] Event run_once(std::size_t index, std::size_t round, bool takes_steady) const {
    const auto& candidate = job_.candidates[index];
    const auto& workload = *find_named(job_.workloads, candidate.workload);
    const Path output_file = output_file_of(workload);
    Process process{.arguments = candidate.command,
                    .folder = job_.folder,
                    .environment = kernel_caches_in(scratch_ / fmt::format("cache-{}", index)),
                    .silence_limit = std::chrono::duration<double>(job_.timeout_seconds)};
    process.environment.insert(candidate.environment.begin(), candidate.environment.end());
    // As PoCL's and lavapipe's do. Threads that spin lose whole time slices when a core is shared.
    process.environment["OMP_WAIT_POLICY"] = "passive";
    process.arguments.insert(process.arguments.end(),
                             {std::to_string(workload.elements), scratch_ / workload.name,
                              output_file, std::to_string(workload.output_bytes),
                              takes_steady ? "steady" : "once"});
    const Stopwatch stopwatch;
    const auto finished = run_process(process);
    // Only a plain loop, which never waits, shows whether it had a core to itself.
    const bool was_crowded =
        candidate.is_steady_only &&
        finished.processor_seconds < least_idle_share * stopwatch.read().wall_ns / 1e9;
    const auto times = times_in(finished.output);
    if (!finished.succeeded() || times.size() != 1 + phase_names.size() + (takes_steady ? 1 : 0)) {
      return {.kind = "failed", .name = candidate.name, .message = why_it_failed(finished)};
    }
    const auto judgement = checks_.at(workload.name).judge_output(output_file);
    const char* kind = round == 0 ? "first" : "run";
    return {.kind = judgement.fault ? "wrong" : kind,
            .name = candidate.name,
            .message = judgement.fault.value_or(was_crowded ? crowded_message : ""),
            .max_error = judgement.max_error,
            .checked = judgement.checked,
            .load_ns = {times}};
  }

private:
  [[nodiscard]] Path output_file_of(const PhasesWorkload& workload) const {
    return scratch_ / (workload.name + ".output");
  }

  const PhasesJob& job_;
  Path scratch_;
  std::map<std::string, WorkloadCheck> checks_;
};

} // namespace

void run_phases(const PhasesJob& job) {
  const auto start = std::chrono::steady_clock::now();
  const Rounds rounds(job);
  std::vector<std::size_t> everyone(job.candidates.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  Random random(std::random_device{}());
  BalancedOrder order(everyone, random);
  std::vector<bool> is_out(everyone.size());
  for (std::size_t round = 0; round <= job.runs; ++round) {
    const bool takes_steady = round % rounds_per_steady_time == 0;
    for (const auto index : order.next()) {
      if (is_out[index] || (job.candidates[index].is_steady_only && !takes_steady)) {
        continue;
      }
      const auto event = rounds.run_once(index, round, takes_steady);
      is_out[index] = event.kind == "failed" || event.kind == "wrong";
      emit(event);
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    if (job.seconds && spent.count() > *job.seconds && round >= least_observations) {
      return;
    }
  }
}

} // namespace callcost
