#pragma once

// The other ways to build a target. A kind of build is one file in this folder and one row below.
// Building, --only, the report and the advice all draw on that row.

#include "audit/audit.hpp"
#include "audit/meaning.hpp"
#include "model/names.hpp"
#include "project/build_step.hpp"
#include "project/edits.hpp"
#include "project/machine_code.hpp"

#include <array>

namespace callcost {

// What every kind starts from: the project as the user builds it.
struct AsBuilt {
  const AuditSettings& settings;
  const BuildRunner& build_runner;
  const Target& target;
  std::string arch;
  const Audit& audit;
  Units units;                        // the sources that are compiled with -rdc
  std::vector<DeviceSymbols> symbols; // one for each of `units`
  std::function<void()> count_calls; // gives the kernels of `build` their executed calls, if it can

  [[nodiscard]] const AuditedBuild& build() const { return audit.builds[0]; }
};

// A kind changes `target`, which starts as a copy of the user's, and adds to `build` the edits that
// would make the same change in the user's own files.
struct ModifiedBuild {
  AuditedBuild build;
  Target target;
  std::string function; // for a kind that makes one build for each function
  std::vector<MergedUnit> merged_units;

  void refuse(Status status, const std::string& reason) {
    build.status = status;
    build.reason = reason;
  }
};

using ModifyBuild = void(const AsBuilt&, ModifiedBuild&);
using ChooseFunctions = Words(const AsBuilt&);

struct BuildKind {
  std::string_view name;
  int effort; // how large a change to the project it is; of two equal gains, the smaller is advised
  std::string_view about; // completes a sentence that starts with the build's name
  ModifyBuild& modify;    // a reference, so that a row which stops short does not compile
  ChooseFunctions* functions = nullptr; // if set, there is a build NAME:FUNCTION for each

  // A remedy is for a project with -rdc. Any other kind only shows a cost to a project without it.
  [[nodiscard]] constexpr bool is_remedy() const { return effort > 0; }
};

ModifyBuild use_lto, use_unity, drop_rdc, move_to_header, use_rdc;
ChooseFunctions functions_to_move;

// The report lists the builds in this order.
inline constexpr auto build_kinds = std::to_array<BuildKind>({
    {"lto", 2, "adds link-time optimisation (-dlto), which inlines across source files", use_lto},
    {"unity", 3, "compiles all -rdc sources as one file, without -rdc", use_unity},
    {"no-rdc", 1, "drops -rdc from each source that shares no device function or variable",
     drop_rdc},
    {"move", 4, "moves that function into a header, so that its callers can inline it",
     move_to_header, functions_to_move},
    {"rdc", 0, "adds -rdc to each source, to show what separate compilation would cost", use_rdc},
});

// The kind is null for as-built, and for the other binary of --against.
inline const BuildKind* kind_of(const AuditedBuild& build) {
  return find_named(build_kinds, build.name.substr(0, build.name.find(':')));
}

} // namespace callcost
