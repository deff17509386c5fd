#include "experiment/causes/counting.hpp"

#include "tools/cupti_libraries.hpp"

#include <algorithm>

namespace callcost {
namespace {

std::vector<Variant*> variants_to_count(RunResult& result) {
  std::vector<Variant*> counted;
  for (auto& variant : result.variants) {
    if (std::ranges::any_of(result.variants, [&](const Variant& each) {
          return each.cause && (&each == &variant || each.baseline == variant.name);
        })) {
      counted.push_back(&variant);
    }
  }
  return counted;
}

// A candidate that fails under the profiler keeps its status, since it was verified and timed.
std::optional<Counters> counters_in(const ComparisonOutcome& outcome, const std::string& name) {
  if (const auto found = outcome.counters.find(name); found != outcome.counters.end()) {
    return found->second;
  }
  const auto fate = outcome.candidates.find(name);
  return fate != outcome.candidates.end() && fate->second.reason
             ? std::optional(Counters{.reason = "under the profiler, " + *fate->second.reason})
             : std::nullopt;
}

} // namespace

void count_explained(RunResult& result, const Manifest& manifest, const Toolkit& toolkit,
                     const MatrixPaths& paths, JobSettings settings) {
  const auto counted = variants_to_count(result);
  try {
    settings.counters_library = counters_library(toolkit);
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) {
      throw;
    }
    std::string reason = error.what();
    if (const auto end_of_cause = reason.find('\n'); end_of_cause != std::string::npos) {
      reason.replace(end_of_cause, 1, ". ");
    }
    for (auto* variant : counted) {
      variant->counters = {.reason = reason};
    }
    return;
  }
  settings.task = JobTask::count;
  Job job{settings};
  for (const auto* variant : counted) {
    const auto& group = *find_named(manifest.groups, variant->group);
    if (job.comparisons.empty() || job.comparisons.back().group.name != group.name) {
      job.comparisons.push_back(open_comparison(group, paths));
    }
    job.comparisons.back().candidates.push_back(candidate_of(*variant, group));
  }
  run_job(default_harness(), job, [&](std::size_t index, const ComparisonOutcome& outcome) {
    for (const auto& candidate : job.comparisons[index].candidates) {
      find_named(result.variants, candidate.name)->counters = counters_in(outcome, candidate.name);
    }
  });
}

} // namespace callcost
