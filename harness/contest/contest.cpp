#include "contest/contest.hpp"

#include "contest/verifier.hpp"
#include "data/sizes.hpp"
#include "events.hpp"

#include <set>

namespace callcost {
namespace {

bool passes(Verifier& verifier, const Candidate& candidate) {
  const auto judgement = verifier.verify(candidate);
  emit({.kind = judgement.fault ? "wrong" : "verified",
        .name = candidate.name,
        .message = judgement.fault.value_or(""),
        .max_error = judgement.max_error,
        .checked = judgement.checked});
  return !judgement.fault;
}

std::vector<Candidate> admit(Arena& arena, const JobSettings& settings, const Contest& contest,
                             const HostData& host) {
  std::optional<Verifier> verifier;
  if (settings.task != "launch") {
    verifier.emplace(arena, host);
  }
  std::vector<Candidate> admitted;
  for (const auto& candidate : contest.candidates) {
    emit({.kind = "working", .name = candidate.name});
    try {
      if (!verifier || !candidate.verify) {
        arena.launch(candidate);
      } else if (!passes(*verifier, candidate)) {
        continue;
      }
      admitted.push_back(candidate);
    } catch (const Error& error) {
      emit({.kind = "failed", .name = candidate.name, .message = error.what()});
      arena.require_sound();
    }
  }
  return admitted;
}

void time_together(Arena& arena, const JobSettings& settings, const Contest& contest,
                   std::vector<Candidate> candidates) {
  std::vector<Series> lineup;
  for (const auto& candidate : candidates) {
    const auto* baseline = find_named(candidates, candidate.baseline);
    lineup.push_back({candidate.name,
                      static_cast<std::size_t>((baseline != nullptr ? baseline : &candidate) -
                                               candidates.data()),
                      baseline != nullptr && candidate.is_identical});
  }
  candidates.push_back(candidates[add_control(lineup)]);
  emit({.kind = "lineup", .lineup = lineup});

  const auto bench = arena.bench(candidates, contest.is_careful);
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
  const auto admitted = admit(*arena, settings, contest, host);
  if (settings.task == "time" && !admitted.empty()) {
    for (int repeat = 0; repeat < contest.repeats; ++repeat) {
      time_together(*arena, settings, contest, admitted);
    }
  }
  emit({.kind = "finished"});
}

} // namespace callcost
