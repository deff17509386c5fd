#pragma once

#include "model/job.hpp"
#include "model/kernel.hpp"
#include "model/project.hpp"
#include "model/saved_result.hpp"
#include "model/status.hpp"
#include "stats/verdicts.hpp"

#include <string_view>

namespace callcost {

inline constexpr const char* as_built = "as-built";

// How a kernel's machine code compares with the baseline's.
enum class CodeChange { unknown, same, changed, added };

enum class TimedBy { none, replay, runs };

// How memory after a build's replayed launch compares with memory after the program's own.
enum class Memory { unknown, same, differs };

struct ExecutedCall {
  std::string callee; // demangled, as the caller is
  std::string caller;
  std::optional<std::string> file;
  OptionalCount line;
  std::int64_t executions = 0; // by threads, in one run of the program
};

// Why a kernel is slower as built than in its fastest build, in shares of the extra time.
struct KernelCause {
  std::string against;
  std::optional<Ratio> ratio; // as-built's, on the launch that was explained
  std::optional<double> occupancy;
  double unexplained = 1;
  std::optional<double> margin; // half of the share's 95% interval
};

struct AuditedKernel {
  Kernel kernel;
  std::optional<Occupancy> occupancy;
  CodeChange code_change = CodeChange::unknown;
  OptionalCount launches;       // in one run of the program
  std::optional<Timing> timing; // of all those launches together
  std::optional<Ratio> ratio;
  bool is_in_archive = false; // from which the link may not have taken it; not saved
  TimedBy timed_by = TimedBy::none;
  Memory memory = Memory::unknown;
  std::optional<std::string> memory_difference;
  std::optional<std::string> replay_obstacle; // why it was not replayed
  OptionalCount replayed_launches;
  std::optional<Counters> counters;
  // Only as-built's kernels have the members below.
  std::optional<double> traced_ns; // the time of a replayed kernel in the program's own run
  std::optional<std::vector<ExecutedCall>> executed_calls; // the most frequent first
  std::optional<std::string> executed_calls_reason;        // why counting them failed
  std::optional<KernelCause> cause;

  // The name by which a trace knows it.
  [[nodiscard]] std::string traced_name() const;
  void for_each_file(const std::function<void(std::string&)>& change);
};

// One change that `tune` made in a build.
struct Change {
  // `flags` is one of --try, or one of the audit's builds.
  enum class Kind { inlined, noinline, direct, registers, bounds, flags };
  Kind kind = Kind::flags;
  std::string name;
  std::optional<std::string> function;
  std::optional<std::string> value;
};

inline constexpr std::array change_words{"inline",    "noinline", "direct",
                                         "registers", "bounds",   "flags"};

// All kernels' time in one run of a build's program, divided by as-built's.
struct SingleRun {
  double ratio = 1;
  double noise = 0; // how far apart two runs of as-built were at that time, as a fraction
};

struct AuditedBuild {
  std::string name;
  Status status = Status::built;
  std::optional<std::string> reason;
  // Processor time of the compilers: for all device code, and after editing an average source.
  std::optional<double> build_seconds;
  std::optional<double> rebuild_seconds;
  OptionalCount code_bytes;
  std::vector<AuditedKernel> kernels;
  std::vector<std::string> removed_kernels; // the baseline's kernels that this build lacks
  std::optional<Timing> timing;             // of all kernels in one run
  std::optional<Ratio> ratio;
  TimedBy timed_by = TimedBy::none;
  std::optional<Ratio> confirmation; // from whole-program runs, where `ratio` is from replay
  // How its outputs differ from those of the user's program. Empty where the build was not run.
  std::optional<std::vector<std::string>> output_differences;
  // How the code comes to mean something else in this build, which is then never recommended.
  std::optional<std::string> meaning_change;
  std::vector<std::string> caveats;
  std::vector<Notice> notices; // the notices that belong to none of its kernels
  std::vector<Edit> edits;
  // Only the builds of `tune` have the members below.
  std::vector<Change> changes;
  std::optional<std::string> same_code_as; // an earlier build, which was timed in its place
  std::optional<SingleRun> single_run;

  [[nodiscard]] bool is_usable() const { return status >= Status::built; }
  // Whole-program runs are coarser than replay, so failing to find its gain does not refute it.
  [[nodiscard]] bool is_refuted() const {
    return confirmation && ratio && confirmation->verdict != Verdict::faster &&
           confirmation->low > ratio->high;
  }
  // Null if it has no kernel of that name, or several.
  [[nodiscard]] const AuditedKernel* only_kernel(const std::string& traced_name) const;
  AuditedKernel* only_kernel(const std::string& traced_name);
  // Does nothing if there were too few observations.
  void take_total(const Conclusion& total, TimedBy method);
};

struct Advice {
  std::string build;
  bool recommended = false;
  std::string summary;
};

enum class Goal { time, build, size };
inline constexpr std::array goal_words{"time", "build", "size"};

struct UntriedChange {
  std::string name;
  std::string reason;
};

// How the search of `tune` went.
struct SearchSummary {
  Goal goal = Goal::time;
  double seconds = 0;
  bool is_complete = false; // it had nothing left to try
  std::vector<UntriedChange> untried;
};

struct Audit : ResultHeader {
  std::string target;
  std::string toolkit;
  std::string arch;
  std::optional<Device> device;       // where kernels were timed
  std::optional<std::string> against; // the other build, as the user named it
  // Whether as-built has the machine code of the user's binary. Empty where that is not known.
  std::optional<bool> agrees_with_binary;
  std::optional<std::string> agreement_detail;
  std::vector<AuditedBuild> builds; // the baseline first
  std::vector<std::string> compared_outputs;
  std::vector<std::string> unrepeatable_outputs;
  std::vector<Advice> advice;  // the best first
  double compiler_seconds = 0; // processor time of the steps that were not in the cache
  std::optional<SearchSummary> search;
};

std::string to_text(const Audit& audit);
Audit parse_audit(const SavedResult& saved);

} // namespace callcost
