#pragma once

// Runs the harness, and starts it again without the culprit when a kernel takes it down.

#include "model/job.hpp"
#include "model/status.hpp"
#include "system/files.hpp"

#include <functional>

namespace callcost {

struct CandidateOutcome {
  Status status = Status::built; // `measured` once verified
  std::optional<std::string> reason;
  std::optional<double> max_error;
  std::optional<std::uint64_t> checked;
};

struct ComparisonOutcome {
  std::optional<Extent> elements;
  std::map<std::string, CandidateOutcome> candidates;
  std::vector<std::vector<TimedCandidate>> trials; // one for each repeat; the last may be cut short
  double timing_seconds = 0;                       // of wall time, since the first trial began
  std::map<std::string, Counters> counters;        // by candidate, as is the next
  std::map<std::string, InstructionCounts> executed;
  std::map<std::string, std::string> memory_differences; // in replay; empty where it is the same
  std::vector<std::string> warnings;
};

void take_event(const Event& event, ComparisonOutcome& outcome);
void take_warnings(std::vector<std::string>& warnings, const ComparisonOutcome& outcome);

Path default_harness();

DeviceList list_devices(const Path& harness);

// Calls `on_outcome` with each comparison group's index, in order. After Ctrl-C it is called for
// the comparison group that was under way, and for no later one.
void run_job(const Path& harness, Job job,
             const std::function<void(std::size_t, const ComparisonOutcome&)>& on_outcome);

} // namespace callcost
