#pragma once

// Makes builds of a project, and reads their kernels.

#include "audit/builds/kinds.hpp"

namespace callcost {

// How much of a build is made. `cubins` is only for a project with no -rdc.
enum class BuildExtent { cubins, objects, program };

struct Rebuild {
  AuditedBuild build;
  std::map<Path, const Task*> tasks; // by the output of the user's own step
  std::vector<const Task*> products; // the tasks whose outputs hold final machine code
  std::set<const Task*> archived;
  const Task* link = nullptr;
  std::vector<MergedUnit> merged_units;
  bool is_unfinished = false; // at the build runner's deadline

  // Empty where none was linked.
  [[nodiscard]] Path program() const;
};

class Rebuilder {
public:
  // Makes as-built the first of Audit::builds, and checks its agreement with the user's binary.
  Rebuilder(BuildRunner& build_runner, const Target& target, const AuditSettings& settings,
            BuildExtent extent, Audit& audit);

  // The builds are made together, on all cores.
  std::vector<Rebuild> make(const std::vector<ModifiedBuild>& modified, BuildExtent extent);

  [[nodiscard]] const Rebuild& own() const { return own_; }
  AsBuilt& project() { return project_; }

private:
  BuildRunner& build_runner_;
  std::string arch_;
  AsBuilt project_;
  Rebuild own_;
};

// The builds that --only asks for: one for each kind, or for each function of a kind.
std::vector<ModifiedBuild> modified_builds(const AsBuilt& project);

} // namespace callcost
