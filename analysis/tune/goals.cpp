#include "tune/goals.hpp"

#include "project/patch.hpp"

namespace callcost {
namespace {

// A single run is never trusted to less than this fraction.
constexpr double least_run_noise = 0.005;
// Processor time varies by about this much from one compile of a source to the next.
constexpr double compile_noise = 0.1;
constexpr double compile_noise_seconds = 0.1;

// A patch is less work than a change by hand, and a qualifier less than another way to build.
std::pair<bool, int> effort_of(const Trial& trial) {
  int effort = 0;
  for (const auto* proposal : trial.proposals) {
    effort += 1 + (proposal->audit_build ? kind_of(proposal->audit_build->build)->effort : 0);
  }
  return {!is_patch(trial.build.edits), effort};
}

} // namespace

std::optional<Score> time_score(const AuditedBuild& build) {
  if (build.name == as_built) {
    return Score{};
  }
  if (build.ratio) {
    return Score{build.ratio->value, build.ratio->low, build.ratio->high};
  }
  if (const auto& run = build.single_run) {
    const double noise = std::max(least_run_noise, 2 * run->noise);
    return Score{run->ratio, run->ratio * (1 - noise), run->ratio * (1 + noise)};
  }
  return std::nullopt;
}

std::optional<Score> Ranking::score(const Trial& trial) const {
  const auto& build = trial.build;
  const auto time = time_score(trial.timed());
  if (trial.is_dismissed || !build.is_usable() || !trial.timed().is_usable() ||
      build.meaning_change || (is_timed_ && !time)) {
    return std::nullopt;
  }
  if (goal_ == Goal::time) {
    return time;
  }
  if (time && time->value > 1 + most_slowdown) {
    return std::nullopt;
  }
  if (goal_ == Goal::size) {
    const double ratio = static_cast<double>(build.code_bytes.value_or(0)) /
                         static_cast<double>(baseline_.code_bytes.value_or(1));
    return Score{ratio, ratio, ratio};
  }
  // Qualifiers that leave no less code have not saved the compiler any work.
  const auto is_in_sources = [](const Proposal* proposal) { return !proposal->splices.empty(); };
  if (!trial.proposals.empty() && std::ranges::all_of(trial.proposals, is_in_sources) &&
      build.code_bytes >= baseline_.code_bytes) {
    return std::nullopt;
  }
  const double whole = baseline_.build_seconds.value();
  const double own = build.build_seconds.value();
  const double noise =
      trial.proposals.empty() ? 0 : compile_noise * trial.own_seconds() + compile_noise_seconds;
  return Score{own / whole, (own - noise) / whole, (own + noise) / whole};
}

bool Ranking::seems_to_beat(const Trial& trial, const Trial& other) const {
  const auto own = score(trial);
  const auto theirs = score(other);
  return own && (!theirs || own->value < theirs->value * (1 - least_gain(goal_)));
}

bool Ranking::beats(const Trial& trial, const Trial& other) const {
  const auto theirs = score(other);
  return seems_to_beat(trial, other) && (!theirs || score(trial).value().high < theirs->low);
}

Trial* Ranking::choose(const std::vector<Trial*>& trials, Trial* best) const {
  auto winners = trials;
  std::erase_if(winners, [&](const Trial* trial) { return !beats(*trial, *best); });
  if (winners.empty()) {
    return best;
  }
  const auto value_of = [&](const Trial* trial) { return score(*trial).value().value; };
  const auto* lowest = std::ranges::min(winners, {}, value_of);
  std::erase_if(winners, [&](const Trial* trial) { return beats(*lowest, *trial); });
  return std::ranges::min(winners, {}, [&](const Trial* trial) {
    return std::pair(effort_of(*trial), value_of(trial));
  });
}

} // namespace callcost
