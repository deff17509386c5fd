#pragma once

// Tries changes one at a time on the best build so far, and then the winners together.

#include "tune/goals.hpp"
#include "tune/proposer.hpp"
#include "tune/trial_timer.hpp"

#include <deque>

namespace callcost {

class Search {
public:
  // `earlier` are the builds of an unfinished search of the same command, whose times are reused.
  // `on_round` is called whenever there are new trials.
  Search(const TuneSettings& settings, AuditSetup& setup, Rebuilder& rebuilder,
         const ProjectSources& sources, TrialTimer* timer, std::vector<AuditedBuild> earlier,
         std::function<void()> on_round);

  // Whether it had nothing left to try before the deadline. That is asked for in each round, since
  // the time to keep back depends on the best trial.
  bool explore(const std::function<Moment()>& deadline_now);
  // Roughly the seconds that `prune` needs, at the pace of the latest round.
  [[nodiscard]] double prune_cost() const;
  // Drops from the best trial each change that does not earn its place. False if time ran out.
  bool prune(Moment deadline);
  // The best trial did not hold up, so the next best takes its place.
  void dismiss_best();

  [[nodiscard]] Trial& best() { return *best_; }
  // as-built first, and then in the order in which they were made.
  [[nodiscard]] const std::deque<Trial>& trials() const { return trials_; }
  [[nodiscard]] std::vector<UntriedChange> untried() const { return proposer_.untried(); }

private:
  std::vector<Rebuild> build_until(Moment deadline, const std::vector<ModifiedBuild>& modified,
                                   BuildExtent extent);
  void make_baseline(Moment deadline);
  [[nodiscard]] Trial* find(const Proposals& proposals);
  [[nodiscard]] double trial_cost() const;
  [[nodiscard]] std::size_t round_size(double seconds_left) const;
  [[nodiscard]] std::vector<Proposals> next_round(const Proposals& proposed, std::size_t size);
  [[nodiscard]] ModifiedBuild limited_build_with(const Proposals& proposals) const;
  // Gives the trials that were finished before the deadline.
  std::vector<Trial*> make_trials(const std::vector<Proposals>& round, Moment deadline);
  Trial* add_trial(Rebuild made, const Proposals& proposals);
  bool take_earlier_time(Trial& trial) const;
  // False if the time does not allow it.
  bool settle(std::vector<Trial*> undecided, Moment deadline);
  // Makes the trials that are missing, and gives those that the best trial does not beat. Nor may
  // `unpruned` beat them, or losses that are each too small to count would add up.
  std::vector<Trial*> as_good_as_best(const std::vector<Proposals>& rests, const Trial& unpruned,
                                      Moment deadline);
  void remember(const std::vector<Trial*>& made, const Trial& base);

  const TuneSettings& settings_;
  AuditSetup& setup_;
  Rebuilder& rebuilder_;
  const ProjectSources& sources_;
  TrialTimer* timer_; // null with no GPU
  std::vector<AuditedBuild> earlier_;
  std::function<void()> on_round_;
  BuildExtent extent_ = BuildExtent::objects;
  std::deque<Trial> trials_;
  Trial* best_;
  double seconds_per_trial_ = 0; // of wall time, in the latest round
  Ranking ranking_;
  Proposer proposer_;
  // For each proposal that has been tried: its score over that of the trial that it was added to.
  // It is empty where the trial could not be chosen.
  std::map<const Proposal*, std::optional<double>> outcomes_;
};

// Two builds with the same signature have the same machine code.
std::string code_signature(const AuditedBuild& build);

// Roughly how long the project's device code takes to build, on that many cores.
double wall_seconds_of(const Rebuild& build, std::size_t jobs);

} // namespace callcost
