#pragma once

#include "audit/rebuild.hpp"
#include "tune/sources.hpp"
#include "tune/splices.hpp"

namespace callcost {

constexpr bool is_limit(Change::Kind kind) {
  return kind == Change::Kind::registers || kind == Change::Kind::bounds;
}

// A change that may be tried, and what makes it: splices, flags, or one of the audit's builds.
struct Proposal {
  Change change;
  std::string subject; // a trial has at most one proposal for each
  std::vector<Splice> splices;
  std::vector<Flag> flags;
  std::optional<ModifiedBuild> audit_build; // as it is by itself
};

using Proposals = std::vector<const Proposal*>;

// A build with some proposals made. as-built is the trial that has none.
struct Trial : Rebuild {
  Proposals proposals;
  const Trial* twin = nullptr; // an earlier trial with the same machine code
  std::set<Path> own_steps;    // the keys of the tasks that as-built does not share
  bool is_dismissed = false;   // it won the search, and then did not hold up

  // The part of its build_seconds that as-built does not share.
  [[nodiscard]] double own_seconds() const {
    double seconds = 0;
    for (const auto& [output, task] : tasks) {
      seconds += own_steps.contains(output) ? task->seconds : 0;
    }
    return seconds;
  }
  // The build that has this one's time and results.
  [[nodiscard]] const AuditedBuild& timed() const { return twin != nullptr ? twin->build : build; }
};

// Sorted by name. It lacks those of `proposals` that cannot stand beside the new one.
Proposals with_proposal(Proposals proposals, const Proposal* added);
std::string name_of(const Proposals& proposals);
// A sentence or a line of progress names a trial by its changes only if they are few.
inline constexpr std::size_t most_named_changes = 2;
std::string brief_name_of(const Proposals& proposals);
std::vector<Splice> splices_of(const Proposals& proposals);

// The user's target with those proposals made, in its commands and as edits of the user's files.
// The commands read the very texts that the patch will give.
ModifiedBuild build_with(const Proposals& proposals, const AsBuilt& project,
                         const ProjectSources& sources);

} // namespace callcost
