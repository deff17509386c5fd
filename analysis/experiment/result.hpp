#pragma once

#include "experiment/cluster/shard.hpp"
#include "model/error.hpp"
#include "model/excerpt.hpp"
#include "model/job.hpp"
#include "model/kernel.hpp"
#include "model/saved_result.hpp"
#include "model/status.hpp"
#include "model/timing.hpp"

#include <algorithm>

namespace callcost {

// One build, launched one way: a variant, or a control or a remedy that was tried for one.
struct Row {
  std::string name;
  Status status = Status::built;
  std::optional<std::string> reason; // why it has no time
  Kernel kernel;
  std::optional<Occupancy> occupancy;
  std::optional<std::string> cubin;
  std::optional<std::string> library; // in place of the cubin, on the CPU
  std::optional<double> build_seconds;
  Extent block{1, 1, 1};
  std::optional<Extent> grid; // if not enough blocks to cover the elements
  std::optional<double> max_error;
  std::optional<std::uint64_t> checked; // elements held against the reference
  std::optional<Timing> timing;
  std::optional<Ratio> ratio;

  [[nodiscard]] bool is(Verdict verdict) const { return ratio && ratio->verdict == verdict; }
  [[nodiscard]] bool is_empty_kernel() const { return kernel.code && kernel.code->work_eliminated; }
  [[nodiscard]] bool has_code_of(const Row& other) const {
    return kernel.code && other.kernel.code && kernel.code->hash == other.kernel.code->hash;
  }
  [[nodiscard]] bool is_sound() const {
    return status == Status::built || status == Status::measured;
  }
};

// Fractions of a variant's overhead. A share is empty where its control could not be timed.
struct Cause {
  std::optional<double> occupancy;
  std::optional<double> call;
  std::optional<double> codegen;
  std::optional<double> by_reference;
  double unexplained = 1;
  std::optional<double> margin; // the widest 95% half-width among the shares
};

using Share = std::optional<double> Cause::*;

struct ShareSpec {
  const char* name; // in JSON, tables and charts
  Share share;
  const char* culprit; // as a finding names it
};

inline constexpr std::array share_table{
    ShareSpec{"occupancy", &Cause::occupancy, "lost occupancy"},
    ShareSpec{"call", &Cause::call, "the call itself"},
    ShareSpec{"codegen", &Cause::codegen, "worse code around the call"},
    ShareSpec{"by_reference", &Cause::by_reference, "arguments that moved to local memory"},
};

// A change that was tried on a slower variant. Its ratio is to that variant.
struct Remedy : Row {
  std::string advice;
};

struct Processor {
  std::string name;
  std::string compiler;
};

struct Variant : Row {
  std::string workload;
  std::string boundary;
  std::string group;
  std::string baseline;
  VariantTarget target = VariantTarget::cuda;
  std::optional<Processor> processor; // of a row on the CPU
  std::optional<std::string> toolkit;
  std::vector<std::string> flags;
  std::uint64_t elements = 0;
  bool lost_call = false;
  bool calls_callee = false; // the machine code calls a function that is behind the boundary
  std::optional<Ratio> limit_ratio;
  std::optional<Cause> cause;
  std::optional<Counters> counters; // of an explained variant, or the baseline of one
  std::vector<Row> controls;
  std::vector<Remedy> remedies; // best first
  // Only in a merged result.
  std::optional<int> shard;
  std::optional<Device> device;

  // Null where no remedy is measurably faster.
  [[nodiscard]] const Remedy* best_remedy() const {
    return !remedies.empty() && remedies[0].is(Verdict::faster) ? remedies.data() : nullptr;
  }
};

struct GroupSummary {
  std::string name;
  std::string about;
  std::uint64_t requested_elements = 0;
  std::uint64_t elements = 0; // fewer, where the GPU's memory did not hold them
  std::string unit;
  double tolerance = 0;
  double relative_tolerance = 0;
  VariantTarget target = VariantTarget::cuda;
  // What was timed with the variants but has no row: the baseline's copy and the limit.
  std::vector<TimedCandidate> companions;
  std::vector<Excerpt> excerpts; // of some of its variants
};

struct RunResult : ResultHeader {
  std::string experiment;
  std::string toolkit;
  std::string arch;
  std::optional<Device> device;
  bool cold_l2 = false;
  std::vector<GroupSummary> groups;
  std::vector<Variant> variants;
  std::optional<Shard> shard;
  std::optional<Invocation> invocation; // set if read from a file; each shard keeps its own
  // The shards of a merged result, each with only its repeated rows. The merged result's `device`
  // is empty unless they all had the same one.
  std::vector<RunResult> shards;

  [[nodiscard]] bool is_timed() const {
    return std::ranges::any_of(variants, [](const Row& row) { return row.timing.has_value(); });
  }
  [[nodiscard]] bool is_all_on_cpu() const { // CUDA's rows come first.
    return !variants.empty() && variants[0].target == VariantTarget::cpu;
  }
};

std::vector<const Variant*> variants_of(const RunResult& rows, const GroupSummary& group);

// A name is unique only within a target, and nothing is compared across targets. So whatever looks
// rows up by name works on these parts: one for each target, or the result itself if it has no
// rows.
std::vector<RunResult> by_target(const RunResult& result);

std::string to_text(const RunResult& result);
RunResult parse_run_result(const SavedResult& saved);

// Whether any variant passes the test. The rows that shards repeated count too.
inline bool any_row(const RunResult& result, bool (*test)(const Variant&)) {
  return std::ranges::any_of(result.variants, test) ||
         std::ranges::any_of(result.shards, [&](const auto& part) { return any_row(part, test); });
}

inline ExitCode exit_code_of(const RunResult& result) {
  if (result.interrupted) {
    return ExitCode::interrupted;
  }
  if (any_row(result, [](const Variant& v) { return v.status == Status::wrong || v.lost_call; })) {
    return ExitCode::check_failed;
  }
  return any_row(result, [](const Variant& v) { return !v.is_sound(); }) ? ExitCode::tool_failed
                                                                         : ExitCode::done;
}

} // namespace callcost
