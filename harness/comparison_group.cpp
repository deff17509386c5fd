#include "comparison_group.hpp"

#include "events.hpp"
#include "verify/sizes.hpp"
#include "verify/verifier.hpp"

#include <set>
#include <utility>

namespace callcost {
namespace {

void report(const Candidate& candidate, const Judgement& judgement) {
  emit({.kind = judgement.fault ? "wrong" : "verified",
        .name = candidate.name,
        .message = judgement.fault.value_or(""),
        .max_error = judgement.max_error,
        .checked = judgement.checked});
}

std::vector<Candidate> admit(Arena& arena, const Contest& contest,
                             std::optional<Verifier>& verifier) {
  std::vector<Candidate> admitted;
  for (const auto& candidate : contest.candidates) {
    emit({.kind = "working", .name = candidate.name});
    try {
      const auto bench = arena.bench({candidate}, true);
      if (verifier && candidate.verify) {
        const auto judgement = verifier->verify(candidate, [&] { bench->launch(0); });
        report(candidate, judgement);
        if (judgement.fault) {
          continue;
        }
      } else {
        bench->launch(0);
      }
      admitted.push_back(candidate);
    } catch (const Error& error) {
      emit({.kind = "failed", .name = candidate.name, .message = error.what()});
      arena.require_sound();
    }
  }
  return admitted;
}

// Returns the bench, which holds the loads that were timed last.
std::unique_ptr<CandidateBench> time_together(Arena& arena, const JobSettings& settings,
                                              const Contest& contest,
                                              std::vector<Candidate> candidates) {
  std::vector<Series> lineup;
  for (const auto& candidate : candidates) {
    const auto* baseline = find_named(candidates, candidate.baseline);
    lineup.push_back({candidate.name,
                      static_cast<std::size_t>((baseline != nullptr ? baseline : &candidate) -
                                               candidates.data()),
                      baseline != nullptr && candidate.is_identical,
                      {},
                      arena.timer()});
  }
  candidates.push_back(candidates[add_control(lineup)]);
  emit({.kind = "lineup", .lineup = lineup});

  auto bench = arena.bench(candidates, contest.is_careful);
  // A fresh order each time: a fixed one would repeat its accidents in every run.
  Random random(std::random_device{}());
  std::set<std::string> warned;
  std::size_t loads = 0;
  sample(*bench, lineup, {settings.seconds_per_variant, arena.overhead_ns(), settings.least_loads},
         random, [&](const LoadNs& load) {
           emit({.kind = "load", .load_ns = load});
           if (++loads % 6 != 0) {
             return;
           }
           for (const auto& disturbance : arena.disturbances()) {
             if (warned.insert(disturbance).second) {
               emit({.kind = "warning", .message = disturbance});
             }
           }
         });
  return bench;
}

std::vector<Candidate> still_right(Verifier& verifier, CandidateBench& bench,
                                   const std::vector<Candidate>& timed) {
  const bool inputs_changed = verifier.mend_inputs();
  std::vector<Candidate> right;
  for (std::size_t index = 0; index < timed.size(); ++index) {
    const auto& candidate = timed[index];
    if (candidate.verify) {
      emit({.kind = "working", .name = candidate.name});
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

void run_contest(ContestTarget& target, const JobSettings& settings, const Contest& contest) {
  emit({.kind = "started"});
  const auto usable = target.usable_bytes();
  const HostData host(
      shrunk_to_fit(contest.group, std::min(usable, settings.memory_limit_bytes.value_or(usable))),
      contest.host_library);
  emit({.kind = "sized", .elements = host.group().elements});
  const auto arena = target.arena(host);
  std::optional<Verifier> verifier;
  if (settings.task != "launch") {
    verifier.emplace(*arena, host);
  }
  auto admitted = admit(*arena, contest, verifier);
  for (int repeat = 0; settings.task == "time" && !admitted.empty() && repeat < contest.repeats;) {
    const auto bench = time_together(*arena, settings, contest, admitted);
    auto right = still_right(verifier.value(), *bench, admitted);
    // One that went wrong may have spoilt the others' data, so they are timed again without it.
    repeat += right.size() == admitted.size() ? 1 : 0;
    admitted = std::move(right);
  }
  emit({.kind = "finished"});
}

} // namespace callcost
