#include "phases/sampling.hpp"

#include "stats/signed_rank.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/process.hpp"
#include "tools/harness_client.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

// Only Ctrl-C leaves a row so, and it is then left out.
constexpr const char* awaits_its_turn = "not yet run";

// Makes the job, and takes the harness's events into the result.
class PhasesSampler {
public:
  PhasesSampler(PhasesResult& result, const ApiCandidates& candidates, const RowChoice& choice,
                PhasesJob limits)
      : result_(result), job_(std::move(limits)) {
    job_.folder = candidates.folder();
    for (const auto& workload : result.workloads) {
      const auto before = job_.candidates.size();
      for (const auto& candidate : candidates.all()) {
        if (choice.has(workload.name, {candidate.row.api, candidate.row.name})) {
          add_row(workload.name, candidate);
        }
      }
      if (job_.candidates.size() > before) {
        job_.workloads.push_back(workload);
        add_plain_loop(workload.name, candidates.plain_loop());
      }
    }
    std::erase_if(result.workloads, [&](const PhasesWorkload& workload) {
      return std::ranges::count(result.apis, workload.name, &ApiRow::workload) == 0;
    });
  }

  void measure() {
    if (job_.candidates.empty()) {
      return;
    }
    const TemporaryFolder scratch;
    job_.scratch = absolute(scratch.path());
    write_file(scratch.path() / "job.json", to_text(job_));
    const auto finished = run_process(
        {.arguments = {default_harness(), "--phases", scratch.path() / "job.json"},
         .on_output = by_lines([&](std::string_view line) { take(parse_event(line)); })});
    if (!finished.succeeded() && !interrupted()) {
      throw tool_failed("the harness " + finished.how_it_ended(), finished.errors);
    }
    if (2 * crowded_loops_ > loops_) {
      result_.warnings.emplace_back(
          "Other programs kept this machine busy, so times are too long and "
          "pay-back counts may be wrong. Run it again when it is idle.");
    }
    std::erase_if(result_.apis, [](const ApiRow& row) { return row.reason == awaits_its_turn; });
  }

private:
  void enter(const std::string& workload, const ApiCandidate& candidate, bool is_steady_only) {
    auto kernel = workload;
    std::ranges::replace(kernel, '-', '_');
    job_.candidates.push_back({workload + "/" + candidate.row.name, workload, candidate.command,
                               candidate.environment, is_steady_only});
    job_.candidates.back().command.push_back(kernel);
  }

  void add_row(const std::string& workload, const ApiCandidate& candidate) {
    auto& row = result_.apis.emplace_back(candidate.row);
    row.workload = workload;
    if (!candidate.command.empty()) {
      row.status = Status::failed;
      row.reason = awaits_its_turn;
      enter(workload, candidate, false);
      row_of_[job_.candidates.back().name] = result_.apis.size() - 1;
    }
  }

  void add_plain_loop(const std::string& workload, const ApiCandidate& loop) {
    if (loop.command.empty()) {
      lose_plain_loop(workload, *loop.row.reason);
    } else {
      enter(workload, loop, true);
    }
  }

  void lose_plain_loop(const std::string& workload, const std::string& reason) {
    find_named(result_.workloads, workload)->plain_loop_ns.reset();
    result_.warnings.push_back(
        fmt::format("{} has no pay-back count, for want of its plain loop: {}", workload, reason));
  }

  void take(const Event& event) {
    const bool is_sound = event.kind == "first" || event.kind == "run";
    if (row_of_.contains(event.name)) {
      take_row(result_.apis[row_of_.at(event.name)], event, is_sound);
      return;
    }
    const auto& workload = find_named(job_.candidates, event.name)->workload;
    if (is_sound) {
      ++loops_;
      crowded_loops_ += event.message == crowded_message ? 1 : 0;
      auto& samples = loop_samples_ns_[workload];
      samples.push_back(event.load_ns.at(0).back());
      find_named(result_.workloads, workload)->plain_loop_ns = median(samples);
    } else {
      lose_plain_loop(workload, event.message);
    }
  }

  void take_row(ApiRow& row, const Event& event, bool is_sound) const {
    row.max_error = std::max(row.max_error, event.max_error);
    if (event.checked > 0) {
      row.checked = event.checked;
    }
    if (!is_sound) {
      row.status = event.kind == "wrong" ? Status::wrong : Status::failed;
      row.reason = event.message;
      // Times that came before a wrong answer or a crash are not to be trusted either.
      row.first_run.reset();
      row.runs.clear();
      row.steady_samples_ns.clear();
      warn(event.name + ": " + event.message);
      return;
    }
    const auto& figures = event.load_ns.at(0);
    PhaseTimes times{figures.at(0)};
    std::copy_n(figures.begin() + 1, times.phases_ns.size(), times.phases_ns.begin());
    if (figures.size() > 1 + times.phases_ns.size()) {
      row.steady_samples_ns.push_back(figures.back());
    }
    if (event.kind == "first") {
      row.first_run = times;
    } else {
      row.runs.push_back(times);
      row.status = Status::measured;
      row.reason.reset();
    }
    progress(
        fmt::format("run {} of at most {}: {}", row.runs.size() + 1, job_.runs + 1, event.name));
  }

  PhasesResult& result_;
  PhasesJob job_;
  std::map<std::string, std::size_t> row_of_; // by candidate; the plain loops have none
  std::map<std::string, std::vector<double>> loop_samples_ns_;
  int loops_ = 0;
  int crowded_loops_ = 0;
};

} // namespace

void sample_phases(PhasesResult& result, const ApiCandidates& candidates, const RowChoice& choice,
                   PhasesJob limits) {
  PhasesSampler(result, candidates, choice, std::move(limits)).measure();
}

} // namespace callcost
