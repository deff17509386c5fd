#pragma once

// Code that is put into one unit with other code can come to mean something else, with no warning:
// a macro or a #pragma leaks into it, a call finds another overload, or it gets another unit's copy
// of a static variable. So each such unit is compared with the user's own, after preprocessing and
// as unoptimised PTX.

#include "audit/result.hpp"
#include "project/build_runner.hpp"
#include "read/unit_text.hpp"

namespace callcost {

// A unit of a modified build, and the units of the user's whose code it holds.
struct MergedUnit {
  BuildStep step;
  Units whole; // it holds all of these
  // It holds `moved`, by stable_name, and what they use, of this one.
  const BuildStep* lender = nullptr;
  std::set<std::string> moved;
  BuildStep lender_now; // as the modified build has it, with the moved lines in their new form
};

class MeaningCheck {
public:
  // Adds its compiles to the runner's tasks. `as_built_tasks` are by the outputs of the user's
  // steps.
  MeaningCheck(BuildRunner& build_runner, const std::string& arch, const MergedUnit& merged,
               const std::map<Path, const Task*>& as_built_tasks);

  // Call once the tasks have run. Sets the build's meaning_change, or adds a caveat if the units
  // cannot be compared.
  void judge(AuditedBuild& build) const;

private:
  struct Views {
    const Task* preprocessed = nullptr;
    const Task* ptx = nullptr;
  };

  // The PTX of each unit. All are empty if any unit does not compile with -G.
  struct Ptx {
    std::map<std::string, PtxDefinition> merged;
    std::vector<std::map<std::string, PtxDefinition>> originals; // of a lender, only what moves
  };

  [[nodiscard]] Ptx read_ptx() const;
  [[nodiscard]] std::optional<std::string> changed_line(const PreprocessedLines& merged) const;
  [[nodiscard]] std::optional<std::string> changed_definition(const Ptx& ptx) const;
  [[nodiscard]] std::optional<std::string> changed_variable(const PreprocessedLines& lines,
                                                            const Ptx& ptx) const;

  Path toolkit_headers_;
  Views merged_;
  std::vector<Views> originals_; // the lender last, if there is one
  std::vector<Path> objects_;    // of the whole units, as they are built now
  std::set<std::string> moved_;
};

} // namespace callcost
