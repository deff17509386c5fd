#pragma once

// Has the rewriter write the changes that are worth a trial, and ranks them.

#include "tune/requests.hpp"
#include "tune/tune.hpp"

namespace callcost {

class Proposer {
public:
  // `launched` is null where the program is not run.
  Proposer(const TuneSettings& settings, const AsBuilt& project, const ProjectSources& sources,
           const KernelTraces* launched);

  // What to add to that trial. Flags and the audit's builds come first. Then the other kinds take
  // turns, and each gives its most promising first.
  Proposals proposals_for(const Trial& trial);

  // The changes that could not be written.
  [[nodiscard]] std::vector<UntriedChange> untried() const;

private:
  void answer(const ChangeRequests& requests);
  void take_answer(const ChangeRequest& request, const Words& records);
  void refuse_calls_of_many_targets(const ChangeRequests& requests);
  [[nodiscard]] bool is_wanted(const std::string& name) const;
  // Null if --only leaves it out.
  const Proposal* keep(Proposal proposal);

  const TuneSettings& settings_;
  const AsBuilt& project_;
  const ProjectSources& sources_;
  const KernelTraces* launched_;
  Words host_requests_;
  std::map<std::string, Proposal> proposals_;        // by name
  Proposals whole_builds_;                           // the audit's, and those of --try
  std::map<ChangeRequest, const Proposal*> answers_; // null where there is no such change
  std::map<std::string, std::string> refusals_;
};

} // namespace callcost
