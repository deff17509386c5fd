#pragma once

// The other ways to build a target. Each gives new steps, and the edits that would make the user's
// own build take them.

#include "audit/result.hpp"
#include "project/machine_code.hpp"

namespace callcost {

struct Change {
  AuditedBuild build; // not usable where the change does not apply, or cannot be made
  Target target;

  Change refused(Status status, const std::string& reason) {
    build.status = status;
    build.reason = reason;
    return *this;
  }
};

// One for each of Target::relocatable_units.
using Linkages = std::vector<Linkage>;

inline constexpr const char* none_relocatable =
    "nothing is compiled with -rdc, so no call leaves its unit";

// What LTO would forget of a unit's flags, as nvcc's device link takes it.
Words flags_to_repeat(const BuildStep& unit);

Change with_lto(const Target& target, const BuildRunner& build_runner);
Change as_unity(const Target& target, const BuildRunner& build_runner);
Change without_rdc(const Target& target, const Linkages& linkages);

// The functions that are called across units, those that matter most first.
Words crossing_functions(const AuditedBuild& build, const Linkages& linkages);
Change with_moved(const Target& target, const BuildRunner& build_runner, const Linkages& linkages,
                  const std::string& function);

} // namespace callcost
