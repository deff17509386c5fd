#include "comparison_group.hpp"

#include "events.hpp"
#include "trial.hpp"
#include "verify/sizes.hpp"
#include "verify/verifier.hpp"

#include <utility>

namespace callcost {
namespace {

void report(const Candidate& candidate, const Judgement& judgement) {
  emit({.kind = judgement.fault ? EventKind::wrong : EventKind::verified,
        .name = candidate.name,
        .message = judgement.fault.value_or(""),
        .max_error = judgement.max_error,
        .checked = judgement.checked});
}

std::vector<Candidate> admit(WorkloadBuffers& workload_buffers, const JobSettings& settings,
                             const ComparisonGroup& comparison, std::optional<Verifier>& verifier) {
  std::vector<Candidate> admitted;
  for (const auto& candidate : comparison.candidates) {
    emit({.kind = EventKind::working, .name = candidate.name});
    try {
      const auto bench = workload_buffers.bench({candidate}, true);
      if (verifier && candidate.verify) {
        const auto judgement = verifier->verify(candidate, [&] { bench->launch(0); });
        report(candidate, judgement);
        if (judgement.fault) {
          continue;
        }
      } else {
        bench->launch(0);
      }
      if (settings.task == JobTask::count) {
        emit({.kind = EventKind::counted,
              .name = candidate.name,
              .counters = bench->count(0, settings.counters_library)});
      }
      admitted.push_back(candidate);
    } catch (const Error& error) {
      emit({.kind = EventKind::failed, .name = candidate.name, .message = error.what()});
      workload_buffers.require_sound();
    }
  }
  return admitted;
}

// Returns the bench, which holds the loads that were timed last.
std::unique_ptr<CandidateBench> time_together(WorkloadBuffers& workload_buffers,
                                              const JobSettings& settings,
                                              const ComparisonGroup& comparison,
                                              std::vector<Candidate> candidates) {
  auto timed = open_trial(candidates, workload_buffers.timer());
  auto bench = workload_buffers.bench(candidates, comparison.is_careful);
  run_trial(*bench, timed,
            {settings.seconds_per_variant, workload_buffers.overhead_ns(), settings.least_loads},
            [&] { return workload_buffers.disturbances(); });
  return bench;
}

std::vector<Candidate> still_right(Verifier& verifier, CandidateBench& bench,
                                   const std::vector<Candidate>& timed) {
  const bool inputs_changed = verifier.mend_inputs();
  std::vector<Candidate> right;
  for (std::size_t index = 0; index < timed.size(); ++index) {
    const auto& candidate = timed[index];
    if (candidate.verify) {
      emit({.kind = EventKind::working, .name = candidate.name});
      auto judgement = verifier.verify(candidate, [&] { bench.launch(index); });
      if (judgement.fault) {
        judgement.fault = "it was right at first, but after the timed launches " + *judgement.fault;
        report(candidate, judgement);
        continue;
      }
    }
    right.push_back(candidate);
  }
  if (inputs_changed && right.size() == timed.size()) {
    for (const auto& candidate : std::exchange(right, {})) {
      report(candidate,
             {.fault = "it, or a variant timed with it, changed an input in some launch"});
    }
  }
  return right;
}

} // namespace

void run_comparison(HarnessTarget& target, const JobSettings& settings,
                    const ComparisonGroup& comparison) {
  emit({.kind = EventKind::started});
  const auto usable = target.make_room_for(comparison.group);
  const HostData host(shrunk_to_fit(comparison.group,
                                    std::min(usable, settings.memory_limit_bytes.value_or(usable)),
                                    comparison.candidates.size()),
                      comparison.host_library);
  emit({.kind = EventKind::sized, .elements = host.group().elements});
  const auto workload_buffers = target.workload_buffers(host);
  std::optional<Verifier> verifier;
  if (settings.task == JobTask::time || settings.task == JobTask::verify) {
    verifier.emplace(*workload_buffers, host);
  }
  auto admitted = admit(*workload_buffers, settings, comparison, verifier);
  for (int repeat = 0;
       settings.task == JobTask::time && !admitted.empty() && repeat < comparison.repeats;) {
    const auto bench = time_together(*workload_buffers, settings, comparison, admitted);
    auto right = still_right(verifier.value(), *bench, admitted);
    // One that went wrong may have spoilt the others' data, so they are timed again without it.
    repeat += right.size() == admitted.size() ? 1 : 0;
    admitted = std::move(right);
  }
  emit({.kind = EventKind::finished});
}

} // namespace callcost
