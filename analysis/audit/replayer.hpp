#pragma once

// Decides which of a program's kernels can be replayed and at which launches, and runs the stops.
// The timing, the counting of calls and --explain all go through it.

#include "audit/original.hpp"
#include "project/modules.hpp"
#include "project/replay_client.hpp"
#include "read/listing.hpp"

namespace callcost {

struct SampledLaunch {
  std::optional<std::uint64_t> process_key; // these three as in ReplayStop
  std::size_t process = 0;
  std::size_t launch = 0;
  double traced_ns = 0; // in the program's own run
  double weight = 0;    // how many such launches would take the time of those that it stands for
};

// A kernel of the target that the program launches.
struct PlannedKernel {
  std::string name;
  const KernelTrace* trace = nullptr;
  bool is_minor = false; // among the target's own kernels
  std::optional<std::string> obstacle;
  std::vector<SampledLaunch> samples; // the one that stands for most time first
  ReplayStop stop;                    // with as-built as its only candidate, and no launch yet
};

struct BuildCandidate {
  Candidate candidate;
  bool has_doubtful_variables = false; // see VariableMatch
  std::optional<std::string> obstacle;
};

// A cubin with its machine code.
struct Disassembly {
  std::string bytes;
  Cubin cubin;
  Listing listing;
};

class Replayer {
public:
  // `audit` has as-built, and `program` is that build's.
  Replayer(const ProgramRunner& runner, Original& original, const Toolkit& toolkit,
           const Target& target, const Path& program, const Device& device, const Audit& audit);

  // The one with most time first.
  [[nodiscard]] const std::vector<PlannedKernel>& kernels() const { return kernels_; }
  [[nodiscard]] const Original& original() const { return original_; }
  // The kernel as another build has it, in its program or in the files of its machine code.
  BuildCandidate candidate_for(const PlannedKernel& kernel, const AuditedBuild& build,
                               const std::vector<Path>& binaries);
  [[nodiscard]] static ReplayStop stop_at(const PlannedKernel& kernel, const SampledLaunch& sample);
  std::vector<StopOutcome> run(std::vector<ReplayStop> stops);

  const Disassembly& disassembly_of(const Path& cubin);
  // For files that the stops load.
  [[nodiscard]] const Path& folder() const { return folder_.path(); }

private:
  std::vector<KernelModule> modules_with(const std::string& kernel, const Path& program);
  // Sets all of the kernel's stop but its candidate.
  std::optional<std::string> find_in_program(PlannedKernel& kernel);
  void plan(PlannedKernel& kernel, const Path& program);
  void refuse_waiting_kernels();

  const ProgramRunner& runner_;
  Original& original_;
  const Toolkit& toolkit_;
  const Target& target_;
  const Device& device_;
  const Audit& audit_;
  TemporaryFolder folder_;
  std::map<Path, KernelModules> modules_;
  std::map<Path, Disassembly> disassemblies_;
  std::vector<PlannedKernel> kernels_;
};

} // namespace callcost
