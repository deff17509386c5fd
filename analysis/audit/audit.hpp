#pragma once

// An audit, and its stages in the order in which they run. rebuild.hpp has the building, and
// timing.hpp the timing.

#include "audit/result.hpp"
#include "model/names.hpp"
#include "project/build_runner.hpp"
#include "project/discovery.hpp"
#include "project/program_runner.hpp"
#include "report/outputs.hpp"

namespace callcost {

inline constexpr std::int64_t usual_moves = 3;

struct AuditSettings {
  std::string build;
  TargetChoice target;
  std::string against; // another build or binary; then nothing is rebuilt
  std::string arch;
  std::string folder;                   // where to build; empty for callcost's cache
  Words only;                           // patterns of builds; as-built is always made
  Words moves;                          // the functions of --move
  std::string patch;                    // the file of --patch
  std::size_t most_moves = usual_moves; // how many functions the audit may choose to move
  std::size_t jobs = 1;
  std::int64_t block_size = 0; // for the occupancy of kernels that are not timed
  UserCommand command;
  double seconds = 0;
  TimedBy timing = TimedBy::none; // of --timing; by default, replay where it is faithful
  bool explains = false;
  bool shows_all = false;

  // Two revisions may pass their kernels different data, so --against cannot replay.
  [[nodiscard]] bool replays() const { return timing != TimedBy::runs && against.empty(); }
  [[nodiscard]] bool asks_for(const std::string& name) const {
    return only.empty() ||
           std::ranges::any_of(only, [&](const auto& glob) { return matches_glob(glob, name); });
  }
};

ExitCode run_audit(const AuditSettings& settings, const ResultOutput& output);

// Sets Audit::arch. `named` is that of --arch, and `gpu` is where the builds will be timed. A
// target with no machine code for the architecture is changed to make some, with a warning.
void choose_architecture(Target& target, const Toolkit& toolkit, const std::string& named,
                         const std::optional<Device>& gpu, Audit& audit);
// An architecture that both binaries have, for --against.
std::string common_architecture(const BuildRunner& build_runner, const Path& one, const Path& other,
                                const std::string& named, const std::optional<Device>& gpu);

// A step whose source is newer than the binary, which must exist. Null if there is none.
const BuildStep* newer_source(const Target& target);
// Sets Audit::agrees_with_binary and its detail. If as-built is not the user's own binary, every
// other build is a change to some other program.
void check_agreement(const BuildRunner& build_runner, const Target& target, Audit& audit);
// Sets each kernel's code_change, and each build's removed_kernels, against the first build.
void mark_code_changes(Audit& audit);

// Ranks the builds that worked, besides the first: by time where that was measured, and otherwise
// by the losses that ptxas reports, and then by the calls that remain.
std::vector<Advice> advise(const Audit& audit);
// What one of the audit's builds gains and costs.
Advice advice_on(const Audit& audit, const AuditedBuild& build);

// Writes the first advice as a unified diff. Where there is no such diff, the file says why, so
// that an older patch is not applied in its place.
void write_patch(const Audit& audit, const Target& target, const std::string& file);

} // namespace callcost
