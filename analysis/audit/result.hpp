#pragma once

#include "model/job.hpp"
#include "model/kernel.hpp"
#include "model/project.hpp"
#include "model/saved_result.hpp"
#include "model/status.hpp"
#include "model/timing.hpp"

#include <string_view>

namespace callcost {

inline constexpr const char* as_built = "as-built";

// How a kernel's machine code compares with the baseline's.
enum class CodeChange { unknown, same, changed, added };

struct AuditedKernel {
  Kernel kernel;
  std::optional<Occupancy> occupancy;
  CodeChange code_change = CodeChange::unknown;
  OptionalCount launches;       // in one run of the program
  std::optional<Timing> timing; // of all those launches together
  std::optional<Ratio> ratio;
  bool is_in_archive = false; // from which the link may not have taken it; not saved
};

struct AuditedBuild {
  std::string name;
  Status status = Status::built;
  std::optional<std::string> reason;
  // Processor time of the compilers: for all device code, and after editing an average source.
  std::optional<double> build_seconds;
  std::optional<double> rebuild_seconds;
  std::vector<AuditedKernel> kernels;
  std::vector<std::string> removed_kernels; // the baseline's kernels that this build lacks
  std::optional<Timing> timing;             // of all kernels in one run
  std::optional<Ratio> ratio;
  // How its outputs differ from those of the user's program. Empty where the build was not run.
  std::optional<std::vector<std::string>> output_differences;
  // How the code comes to mean something else in this build, which is then never recommended.
  std::optional<std::string> meaning_change;
  std::vector<std::string> caveats;
  std::vector<Notice> notices; // the notices that belong to none of its kernels
  std::vector<Edit> edits;

  [[nodiscard]] bool is_usable() const { return status >= Status::built; }
};

struct Advice {
  std::string build;
  bool recommended = false;
  std::string summary;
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
};

std::string to_text(const Audit& audit);
Audit parse_audit(const SavedResult& saved);

} // namespace callcost
