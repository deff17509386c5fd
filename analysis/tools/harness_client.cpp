#include "tools/harness_client.hpp"

#include "system/child_client.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

using Clock = std::chrono::steady_clock;

// The harness watches its kernels itself. This limit is for host code or a driver that never
// returns.
constexpr double longest_silence_seconds = 300;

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
      const auto reply = run_child({{harness, file}}, longest_silence_seconds,
                                   [&](std::string_view text) { take(parse_event(text)); });
      if (job_.comparisons.empty()) {
        return;
      }
      if (reply.finished.ending == Finished::Ending::interrupted) {
        conclude_comparison();
        return;
      }
      recover(reply);
    }
  }

private:
  ComparisonGroup& comparison() { return job_.comparisons.front(); }

  void take(const Event& event) {
    last_ = event;
    timing_since_ = outcome_.trials.empty() ? Clock::now() : timing_since_;
    take_event(event, outcome_);
    if (event.kind == EventKind::load) {
      outcome_.timing_seconds = std::chrono::duration<double>(Clock::now() - timing_since_).count();
    } else if (event.kind == EventKind::finished) {
      conclude_comparison();
      return;
    }
    const char* doing = job_.settings.task == JobTask::count ? "reading the counters of"
                        : outcome_.trials.empty()            ? "verifying"
                                                             : "timing";
    progress(fmt::format(
        "{} {} ({} of {}){}", doing, comparison().group.name, total_ - job_.comparisons.size() + 1,
        total_,
        comparison().repeats > 1
            ? fmt::format(", trial {} of {}", outcome_.trials.size(), comparison().repeats)
            : ""));
  }

  void conclude_comparison() {
    on_outcome_(total_ - job_.comparisons.size(), outcome_);
    outcome_ = {};
    job_.comparisons.erase(job_.comparisons.begin());
  }

  // Each branch drops a candidate, turns careful or gives up the comparison group, so the harness
  // is not started again for ever.
  void recover(const ChildReply& reply) {
    std::string cause = reply.failure("the harness", "").what();
    if (last_.kind == EventKind::working) {
      outcome_.candidates[last_.name] = {Status::failed, cause};
    } else if (last_.kind != EventKind::failed && !outcome_.trials.empty() &&
               !comparison().is_careful) {
      comparison().is_careful = true;
    } else if (last_.kind != EventKind::failed) {
      if (!reply.messages.contains(MessageKind::failed) && !comparison().host_library.empty() &&
          outcome_.trials.empty()) {
        cause = "while the host code made inputs or references, " + cause;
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

void take_event(const Event& event, ComparisonOutcome& outcome) {
  switch (event.kind) {
  case EventKind::started:
  case EventKind::working:
  case EventKind::finished:
    break;
  case EventKind::sized:
    outcome.elements = event.elements;
    break;
  case EventKind::verified:
    outcome.candidates[event.name] = {Status::measured, {}, event.max_error, event.checked};
    break;
  case EventKind::wrong:
    outcome.candidates[event.name] = {Status::wrong, event.message, event.max_error};
    outcome.trials.clear(); // The wrong candidate may have spoilt the others' data.
    break;
  case EventKind::failed:
    outcome.candidates[event.name] = {Status::failed, event.message};
    break;
  case EventKind::counted:
    if (event.counters) {
      outcome.counters[event.name] = *event.counters;
    }
    if (event.executed) {
      outcome.executed[event.name] = *event.executed;
    }
    break;
  case EventKind::warning:
    outcome.warnings.push_back(event.message);
    break;
  case EventKind::candidates:
    outcome.trials.push_back(event.candidates);
    break;
  case EventKind::load:
    for (std::size_t index = 0; index < event.load_ns.size(); ++index) {
      if (!event.load_ns[index].empty()) {
        outcome.trials.back().at(index).samples_ns.push_back(event.load_ns[index]);
      }
    }
    break;
  case EventKind::compared:
    outcome.memory_differences[event.name] = event.message;
    break;
  }
}

void take_warnings(std::vector<std::string>& warnings, const ComparisonOutcome& outcome) {
  for (const auto& warning : outcome.warnings) {
    if (std::ranges::count(warnings, warning) == 0) {
      warnings.push_back(warning);
      warn(warning);
    }
  }
}

Path default_harness() { return installation().programs / "callcost-harness"; }

DeviceList list_devices(const Path& harness) {
  const auto reply = run_child({{harness, "--devices"}}, longest_silence_seconds);
  stop_if_interrupted();
  if (!reply.finished.succeeded()) {
    throw tool_failed("cannot list the GPUs", reply.failure("the harness", "").what());
  }
  return parse_device_list(reply.text(MessageKind::device));
}

void run_job(const Path& harness, Job job,
             const std::function<void(std::size_t, const ComparisonOutcome&)>& on_outcome) {
  Supervisor(std::move(job), on_outcome).run(harness);
}

} // namespace callcost
