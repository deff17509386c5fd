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
  Supervisor(Job job, std::function<void(std::size_t, const ComparisonOutcome&)> on_outcome)
      : job_(std::move(job)), total_(job_.comparisons.size()), on_outcome_(std::move(on_outcome)) {}

  void run(const Path& harness) {
    const TemporaryFolder scratch;
    const Path file = scratch.path() / "job.json";
    while (!job_.comparisons.empty()) {
      write_file(file, to_text(job_));
      last_ = {};
      const auto finished =
          run_process({.arguments = {harness, file},
                       .on_output = by_lines([&](auto line) { take(parse_event(line)); }),
                       .silence_limit = longest_silence});
      if (job_.comparisons.empty()) {
        return;
      }
      if (finished.ending == Finished::Ending::interrupted) {
        conclude_comparison();
        return;
      }
      recover(finished);
    }
  }

private:
  ComparisonGroup& comparison() { return job_.comparisons.front(); }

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
      outcome_.trials.clear(); // it had a part in them
    } else if (event.kind == "failed") {
      outcome_.candidates[event.name] = {Status::failed, event.message};
    } else if (event.kind == "warning") {
      outcome_.warnings.push_back(event.message);
    } else if (event.kind == "candidates") {
      timing_since_ = outcome_.trials.empty() ? Clock::now() : timing_since_;
      outcome_.trials.push_back(event.candidates);
    } else if (event.kind == "load") {
      for (std::size_t index = 0; index < event.load_ns.size(); ++index) {
        if (!event.load_ns[index].empty()) {
          outcome_.trials.back().at(index).samples_ns.push_back(event.load_ns[index]);
        }
      }
      outcome_.timing_seconds = std::chrono::duration<double>(Clock::now() - timing_since_).count();
    } else if (event.kind == "finished") {
      conclude_comparison();
      return;
    }
    progress(fmt::format(
        "{} {} ({} of {}){}", outcome_.trials.empty() ? "verifying" : "timing",
        comparison().group.name, total_ - job_.comparisons.size() + 1, total_,
        comparison().repeats > 1
            ? fmt::format(", trial {} of {}", outcome_.trials.size(), comparison().repeats)
            : ""));
  }

  void conclude_comparison() {
    on_outcome_(total_ - job_.comparisons.size(), outcome_);
    outcome_ = {};
    job_.comparisons.erase(job_.comparisons.begin());
  }

  // Each way out drops a candidate, turns careful or gives up the comparison group, so restarts
  // end.
  void recover(const Finished& finished) {
    const bool explained_itself = finished.status == 1 && !finished.errors.empty();
    auto cause = explained_itself ? finished.errors : "the harness " + finished.how_it_ended();
    if (last_.kind == "working") {
      outcome_.candidates[last_.name] = {Status::failed, cause};
    } else if (last_.kind != "failed" && !outcome_.trials.empty() && !comparison().is_careful) {
      comparison().is_careful = true;
    } else if (last_.kind != "failed") {
      if (!explained_itself && !comparison().host_library.empty() && outcome_.trials.empty()) {
        cause += " while the host code made inputs or references";
      }
      for (const auto& candidate : comparison().candidates) {
        if (auto& known = outcome_.candidates[candidate.name]; !known.reason) {
          known = {Status::failed, cause};
        }
      }
    }
    outcome_.trials.clear();
    std::erase_if(comparison().candidates, [&](const Candidate& candidate) {
      return outcome_.candidates[candidate.name].reason.has_value();
    });
    if (comparison().candidates.empty()) {
      conclude_comparison();
    }
  }

  Job job_; // what is left of it
  std::size_t total_;
  std::function<void(std::size_t, const ComparisonOutcome&)> on_outcome_;
  ComparisonOutcome outcome_;
  Event last_;
  Clock::time_point timing_since_;
};

} // namespace

Path default_harness() { return installation().programs / "callcost-harness"; }

DeviceList list_devices(const Path& harness) {
  return parse_device_list(
      output_of({.arguments = {harness, "--devices"}, .silence_limit = longest_silence}));
}

void run_job(const Path& harness, Job job,
             const std::function<void(std::size_t, const ComparisonOutcome&)>& on_outcome) {
  Supervisor(std::move(job), on_outcome).run(harness);
}

} // namespace callcost
