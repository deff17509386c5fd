#include "tools/harness_client.hpp"

#include "system/console.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

using Clock = std::chrono::steady_clock;

// The harness watches its kernels itself. This is for host code or a driver that never returns.
constexpr std::chrono::seconds longest_silence{300};

class Supervisor {
public:
  Supervisor(Job job, std::function<void(std::size_t, const ContestOutcome&)> on_outcome)
      : job_(std::move(job)), total_(job_.contests.size()), on_outcome_(std::move(on_outcome)) {}

  void run(const Path& harness) {
    const TemporaryFolder scratch;
    const Path file = scratch.path() / "job.json";
    while (!job_.contests.empty()) {
      write_file(file, to_text(job_));
      last_ = {};
      const auto finished =
          run_process({.arguments = {harness, file},
                       .on_output = by_lines([&](auto line) { take(parse_event(line)); }),
                       .silence_limit = longest_silence});
      if (job_.contests.empty()) {
        return;
      }
      if (finished.ending == Finished::Ending::interrupted) {
        conclude_contest();
        return;
      }
      recover(finished);
    }
  }

private:
  Contest& contest() { return job_.contests.front(); }

  void take(const Event& event) {
    if (event.kind == "beat") {
      return;
    }
    last_ = event;
    if (event.kind == "sized") {
      outcome_.elements = event.elements;
    } else if (event.kind == "verified") {
      outcome_.candidates[event.name] = {Status::measured, {}, event.max_error, event.checked};
    } else if (event.kind == "wrong") {
      outcome_.candidates[event.name] = {Status::wrong, event.message, event.max_error};
      outcome_.lineups.clear(); // it had a part in them
    } else if (event.kind == "failed") {
      outcome_.candidates[event.name] = {Status::failed, event.message};
    } else if (event.kind == "warning") {
      outcome_.warnings.push_back(event.message);
    } else if (event.kind == "lineup") {
      timing_since_ = outcome_.lineups.empty() ? Clock::now() : timing_since_;
      outcome_.lineups.push_back(event.lineup);
    } else if (event.kind == "load") {
      for (std::size_t index = 0; index < event.load_ns.size(); ++index) {
        if (!event.load_ns[index].empty()) {
          outcome_.lineups.back().at(index).samples_ns.push_back(event.load_ns[index]);
        }
      }
      outcome_.timing_seconds = std::chrono::duration<double>(Clock::now() - timing_since_).count();
    } else if (event.kind == "finished") {
      conclude_contest();
      return;
    }
    progress(fmt::format(
        "{} {} ({} of {}){}", outcome_.lineups.empty() ? "verifying" : "timing",
        contest().group.name, total_ - job_.contests.size() + 1, total_,
        contest().repeats > 1
            ? fmt::format(", trial {} of {}", outcome_.lineups.size(), contest().repeats)
            : ""));
  }

  void conclude_contest() {
    on_outcome_(total_ - job_.contests.size(), outcome_);
    outcome_ = {};
    job_.contests.erase(job_.contests.begin());
  }

  // Each way out drops a candidate, turns careful or gives up the contest, so restarts end.
  void recover(const Finished& finished) {
    const bool explained_itself = finished.status == 1 && !finished.errors.empty();
    auto cause = explained_itself ? finished.errors : "the harness " + finished.how_it_ended();
    if (last_.kind == "working") {
      outcome_.candidates[last_.name] = {Status::failed, cause};
    } else if (last_.kind != "failed" && !outcome_.lineups.empty() && !contest().is_careful) {
      contest().is_careful = true;
    } else if (last_.kind != "failed") {
      if (!explained_itself && !contest().host_library.empty() && outcome_.lineups.empty()) {
        cause += " while the host code made inputs or references";
      }
      for (const auto& candidate : contest().candidates) {
        if (auto& known = outcome_.candidates[candidate.name]; !known.reason) {
          known = {Status::failed, cause};
        }
      }
    }
    outcome_.lineups.clear();
    std::erase_if(contest().candidates, [&](const Candidate& candidate) {
      return outcome_.candidates[candidate.name].reason.has_value();
    });
    if (contest().candidates.empty()) {
      conclude_contest();
    }
  }

  Job job_; // what is left of it
  std::size_t total_;
  std::function<void(std::size_t, const ContestOutcome&)> on_outcome_;
  ContestOutcome outcome_;
  Event last_;
  Clock::time_point timing_since_;
};

} // namespace

Path default_harness() { return installation().programs / "callcost-harness"; }

Census list_devices(const Path& harness) {
  return parse_census(
      output_of({.arguments = {harness, "--devices"}, .silence_limit = longest_silence}));
}

void run_job(const Path& harness, Job job,
             const std::function<void(std::size_t, const ContestOutcome&)>& on_outcome) {
  Supervisor(std::move(job), on_outcome).run(harness);
}

} // namespace callcost
