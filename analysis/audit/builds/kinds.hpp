#pragma once

// The other ways to build a target. Each gives new steps, and the edits that would make the user's
// own build take them.

#include "audit/result.hpp"
#include "project/machine_code.hpp"

namespace callcost {

struct ModifiedBuild {
  AuditedBuild build; // not usable where the change does not apply, or cannot be made
  Target target;

  ModifiedBuild refused(Status status, const std::string& reason) {
    build.status = status;
    build.reason = reason;
    return *this;
  }
};

// One for each of Target::relocatable_units.
using UnitSymbols = std::vector<DeviceSymbols>;

inline constexpr const char* none_relocatable =
    "nothing is compiled with -rdc, so no call leaves its unit";

// What LTO would forget of a unit's flags, as nvcc's device link takes it.
Words lto_link_flags(const BuildStep& unit);

ModifiedBuild with_lto(const Target& target, const BuildRunner& build_runner);
ModifiedBuild as_unity(const Target& target, const BuildRunner& build_runner);
ModifiedBuild without_rdc(const Target& target, const UnitSymbols& unit_symbols);

// The functions that are called across units, those that matter most first.
Words cross_unit_functions(const AuditedBuild& build, const UnitSymbols& unit_symbols);
ModifiedBuild with_moved(const Target& target, const BuildRunner& build_runner,
                         const UnitSymbols& unit_symbols, const std::string& function);

} // namespace callcost
