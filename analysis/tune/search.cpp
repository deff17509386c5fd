#include "tune/search.hpp"

#include "report/kernel_cells.hpp"
#include "system/console.hpp"
#include "tune/document.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

namespace callcost {
namespace {

constexpr std::size_t least_round_size = 8;
constexpr std::size_t most_raced = 3;
// Compile time can grow far faster than code. A step may take this many times as-built's time, or
// this share of --seconds if that is more.
constexpr double most_compile_growth = 5;
constexpr double compile_share = 0.125;

bool has(const Proposals& proposals, const Proposal* proposal) {
  return std::ranges::count(proposals, proposal) > 0;
}

} // namespace

std::string code_signature(const AuditedBuild& build) {
  std::multiset<std::string> kernels;
  for (const auto& row : build.kernels) {
    const auto& [code, resources] = std::tie(row.kernel.code, row.kernel.resources);
    // Code that could not be read equals no other.
    kernels.insert(fmt::format("{} {} {} {} {}", row.kernel.name, code ? code->hash : build.name,
                               resources.registers.value_or(-1), resources.stack_bytes.value_or(-1),
                               resources.shared_bytes.value_or(-1)));
  }
  return short_hash(joined(kernels, "\n", std::identity()));
}

double wall_seconds_of(const Rebuild& build, std::size_t jobs) {
  double longest = 0;
  for (const auto& [output, task] : build.tasks) {
    longest = std::max(longest, task->seconds);
  }
  return std::max(longest, build.build.build_seconds.value_or(0) / static_cast<double>(jobs));
}

Search::Search(const TuneSettings& settings, AuditSetup& setup, Rebuilder& rebuilder,
               const ProjectSources& sources, TrialTimer* timer, std::vector<AuditedBuild> earlier,
               std::function<void()> on_round)
    : settings_(settings), setup_(setup), rebuilder_(rebuilder), sources_(sources), timer_(timer),
      earlier_(std::move(earlier)), on_round_(std::move(on_round)),
      best_(&trials_.emplace_back(Trial{rebuilder.own()})),
      ranking_(settings.goal, best_->build, timer != nullptr),
      proposer_(settings, rebuilder.project(), sources,
                timer != nullptr ? &setup.timing.value().original().kernels() : nullptr) {}

std::vector<Rebuild> Search::build_until(Moment deadline,
                                         const std::vector<ModifiedBuild>& modified,
                                         BuildExtent extent) {
  setup_.build_runner.set_deadline(deadline);
  auto rebuilds = rebuilder_.make(modified, extent);
  setup_.build_runner.set_deadline(std::nullopt);
  return rebuilds;
}

// Where trials are only cubins, so is their baseline, or the compile times would not compare.
void Search::make_baseline(Moment deadline) {
  extent_ = timer_ == nullptr || timer_->replays() ? BuildExtent::objects : BuildExtent::program;
  if (extent_ == BuildExtent::program || !rebuilder_.project().units.empty()) {
    return;
  }
  const auto cubins =
      build_until(deadline, {{{as_built}, setup_.target}}, BuildExtent::cubins).at(0);
  if (cubins.build.is_usable() && code_signature(cubins.build) == code_signature(best_->build)) {
    extent_ = BuildExtent::cubins;
    *best_ = Trial{cubins};
  }
}

Trial* Search::find(const Proposals& proposals) {
  const auto found = std::ranges::find(trials_, proposals, &Trial::proposals);
  return found == trials_.end() ? nullptr : &*found;
}

// A trial is taken to need at least as long to compile as to be timed.
double Search::trial_cost() const {
  return std::max(seconds_per_trial_, timer_ != nullptr ? 2 * timer_->time_cost() : 0);
}

// A round that the deadline cuts off may finish none of its trials, so it is made to fit.
std::size_t Search::round_size(double seconds_left) const {
  const auto most = static_cast<double>(std::max(settings_.audit.jobs, least_round_size));
  const double each = trial_cost();
  return static_cast<std::size_t>(each > 0 ? std::clamp(seconds_left / each, 1.0, most) : most);
}

// First come the changes that gained beside an earlier best, together and then singly, and then the
// new ones. A change that gained nothing is not tried again, unless it limits registers: what a
// limit does depends on the other changes.
std::vector<Proposals> Search::next_round(const Proposals& proposed, std::size_t size) {
  Proposals gainers;
  for (const auto& [proposal, outcome] : outcomes_) {
    if (outcome && *outcome < 1 - least_gain(settings_.goal) && !has(best_->proposals, proposal)) {
      gainers.push_back(proposal);
    }
  }
  std::ranges::sort(gainers, {}, [&](const Proposal* each) {
    return std::pair(outcomes_[each], each->change.name);
  });
  std::vector<Proposals> round;
  const auto add = [&](const Proposals& proposals) {
    if (find(proposals) == nullptr && std::ranges::count(round, proposals) == 0) {
      round.push_back(proposals);
    }
  };
  auto together = best_->proposals;
  for (std::size_t count = 1; count <= gainers.size(); ++count) {
    if (const auto more = with_proposal(together, gainers[count - 1]);
        more.size() > together.size()) {
      together = more;
    }
    if (std::has_single_bit(count) || count == gainers.size()) {
      add(together);
    }
  }
  for (const auto* proposal : gainers) {
    add(with_proposal(best_->proposals, proposal));
  }
  for (const auto* proposal : proposed) {
    const bool limits = is_limit(proposal->change.kind);
    const auto known = outcomes_.find(proposal);
    // Pruning tries the best trial without each of its changes.
    const bool undoes =
        !proposal->audit_build &&
        std::ranges::count(best_->proposals, proposal->subject, &Proposal::subject) > 0;
    if (known == outcomes_.end() ? limits || !undoes : limits && known->second) {
      // The meaning of one of the audit's builds is checked where it stands alone.
      add(with_proposal(proposal->audit_build ? Proposals() : best_->proposals, proposal));
    }
  }
  round.resize(std::min(round.size(), size));
  return round;
}

ModifiedBuild Search::limited_build_with(const Proposals& proposals) const {
  auto modified = build_with(proposals, rebuilder_.project(), sources_);
  const auto& own = rebuilder_.own();
  for (auto& step : modified.target.steps) {
    const auto before = own.tasks.find(step.output);
    const bool is_like_before = step.kind == StepKind::cuda_compile && before != own.tasks.end() &&
                                before->second->step.source == step.source;
    step.limit_seconds =
        std::max(compile_share * settings_.audit.seconds,
                 most_compile_growth *
                     (is_like_before ? before->second->seconds : own.build.build_seconds.value()));
  }
  return modified;
}

bool Search::take_earlier_time(Trial& trial) const {
  const auto* earlier = find_named(earlier_, trial.build.name);
  if (earlier == nullptr || code_signature(*earlier) != code_signature(trial.build) ||
      (earlier->is_usable() && !time_score(*earlier))) {
    return false;
  }
  auto build = *earlier;
  build.edits = trial.build.edits;
  build.confirmation.reset();
  trial.build = std::move(build);
  return true;
}

Trial* Search::add_trial(Rebuild made, const Proposals& proposals) {
  Trial trial{std::move(made), proposals};
  for (const auto& [output, task] : trial.tasks) {
    if (const auto shared = trials_[0].tasks.find(output);
        shared == trials_[0].tasks.end() || shared->second != task) {
      trial.own_steps.insert(output);
    }
  }
  if (trial.build.is_usable()) {
    const auto signature = code_signature(trial.build);
    const auto twin = std::ranges::find_if(trials_, [&](const Trial& other) {
      return !other.build.kernels.empty() && code_signature(other.build) == signature;
    });
    if (twin != trials_.end()) {
      trial.twin = &*twin;
      trial.build.same_code_as = twin->build.name;
    }
  }
  return &trials_.emplace_back(std::move(trial));
}

std::vector<Trial*> Search::make_trials(const std::vector<Proposals>& round, Moment deadline) {
  std::vector<ModifiedBuild> modified;
  std::ranges::transform(round, std::back_inserter(modified),
                         [&](const Proposals& each) { return limited_build_with(each); });
  auto rebuilds = build_until(deadline, modified, extent_);
  std::vector<Trial*> made;
  std::vector<Trial*> untimed;
  for (std::size_t index = 0; index < round.size(); ++index) {
    if (rebuilds[index].is_unfinished) {
      continue;
    }
    auto* trial = made.emplace_back(add_trial(std::move(rebuilds[index]), round[index]));
    if (timer_ != nullptr && trial->build.is_usable() && trial->twin == nullptr &&
        !take_earlier_time(*trial)) {
      untimed.push_back(trial);
    }
  }
  if (!untimed.empty()) {
    timer_->time(untimed);
  }
  return made;
}

// Single runs could not tell these trials from the best one, so they are timed in full.
bool Search::settle(std::vector<Trial*> undecided, Moment deadline) {
  if (timer_ == nullptr || settings_.goal != Goal::time || undecided.empty()) {
    return true;
  }
  std::ranges::stable_sort(
      undecided, {}, [&](const Trial* trial) { return ranking_.score(*trial).value().value; });
  undecided.resize(std::min(undecided.size(), most_raced));
  undecided.push_back(best_);
  std::erase_if(undecided,
                [](const Trial* trial) { return trial->build.ratio || !trial->build.single_run; });
  const double seconds = static_cast<double>(undecided.size() + 2) * timer_->race_cost();
  if (!undecided.empty()) {
    if (seconds >= seconds_until(deadline)) {
      return false;
    }
    timer_->race(undecided);
  }
  return true;
}

void Search::remember(const std::vector<Trial*>& made, const Trial& base) {
  for (const auto* trial : made) {
    auto added = trial->proposals;
    std::erase_if(added, [&](const Proposal* each) { return has(base.proposals, each); });
    if (added.size() == 1) {
      const auto own = ranking_.score(*trial);
      const double before =
          trial->proposals.size() == 1 ? 1 : ranking_.score(base).value_or(Score{}).value;
      outcomes_[added[0]] = own ? std::optional(own->value / before) : std::nullopt;
    }
  }
}

bool Search::explore(const std::function<Moment()>& deadline_now) {
  make_baseline(deadline_now());
  const Trial* proposed_for = nullptr;
  Proposals proposed;
  bool is_settled = true;
  while (true) {
    const auto deadline = deadline_now();
    if (seconds_until(deadline) <= 0) {
      return false;
    }
    if (std::exchange(proposed_for, best_) != best_) {
      proposed = proposer_.proposals_for(*best_);
    }
    const double seconds_left = seconds_until(deadline);
    const auto round = next_round(proposed, round_size(seconds_left));
    if (round.empty()) {
      return is_settled;
    }
    const auto made = make_trials(round, deadline);
    // A round with fewer trials than cores takes no less time than a full one.
    seconds_per_trial_ = (seconds_left - seconds_until(deadline)) /
                         static_cast<double>(std::max(round.size(), settings_.audit.jobs));
    if (ranking_.choose(made, best_) == best_) {
      auto undecided = made;
      std::erase_if(undecided,
                    [&](auto* trial) { return !ranking_.seems_to_beat(*trial, *best_); });
      is_settled &= settle(undecided, deadline);
    }
    remember(made, *best_);
    best_ = ranking_.choose(made, ranking_.score(*best_) ? best_ : &trials_.front());
    on_round_();
    note(fmt::format("{} so far; the best is {}", counted(std::ssize(trials_) - 1, "trial"),
                     best_->proposals.empty()
                         ? "still as-built"
                         : brief_name_of(best_->proposals) + ", with " +
                               gain_of(settings_.goal, ranking_.score(*best_).value().value)));
    if (made.size() < round.size()) {
      return false;
    }
  }
}

std::vector<Trial*> Search::as_good_as_best(const std::vector<Proposals>& rests,
                                            const Trial& unpruned, Moment deadline) {
  auto round = rests;
  std::erase_if(round, [&](const Proposals& rest) { return find(rest) != nullptr; });
  make_trials(round, deadline);
  std::vector<Trial*> as_good;
  std::ranges::transform(rests, std::back_inserter(as_good),
                         [&](const Proposals& rest) { return find(rest); });
  const auto is_beaten = [&](const Trial* rest) {
    return rest == nullptr || !ranking_.score(*rest) || ranking_.beats(*best_, *rest) ||
           ranking_.beats(unpruned, *rest);
  };
  std::erase_if(as_good, is_beaten);
  auto undecided = as_good;
  std::erase_if(undecided, [&](auto* rest) { return !ranking_.seems_to_beat(*best_, *rest); });
  settle(undecided, deadline);
  std::erase_if(as_good, is_beaten);
  on_round_();
  return as_good;
}

// There is a trial without each change, and one without all that prove needless.
double Search::prune_cost() const {
  const auto changes = static_cast<double>(best_->proposals.size());
  const double latency = wall_seconds_of(*best_, settings_.audit.jobs);
  return changes > 1 ? std::max((changes + 1) * trial_cost(), 2 * latency) : 0;
}

// Changes that are each needless may stand in for one another, so dropping all of them is a trial.
bool Search::prune(Moment deadline) {
  const Trial& unpruned = *best_;
  while (best_->proposals.size() > 1) {
    std::vector<Proposals> rests;
    for (const auto* dropped : best_->proposals) {
      std::erase(rests.emplace_back(best_->proposals), dropped);
    }
    auto as_good = as_good_as_best(rests, unpruned, deadline);
    if (as_good.empty()) {
      return std::ranges::all_of(rests, [&](const auto& rest) { return find(rest) != nullptr; });
    }
    auto needed = best_->proposals;
    for (const auto* rest : as_good) {
      std::erase_if(needed, [&](const Proposal* each) { return !has(rest->proposals, each); });
    }
    if (as_good.size() > 1) {
      const auto together = as_good_as_best({needed}, unpruned, deadline);
      as_good = together.empty() ? as_good : together;
    }
    best_ = std::ranges::min(
        as_good, {}, [&](const Trial* rest) { return ranking_.score(*rest).value().value; });
  }
  return true;
}

void Search::dismiss_best() {
  best_->is_dismissed = true;
  std::vector<Trial*> all;
  for (auto& trial : trials_) {
    trial.is_dismissed |= trial.twin == best_;
    all.push_back(&trial);
  }
  best_ = ranking_.choose(all, &trials_.front());
}

} // namespace callcost
