// Compares kernels by the hashes of their machine code: as-built with the user's binary, and each
// other build with the baseline.

#include "audit/audit.hpp"
#include "audit/document.hpp"
#include "model/names.hpp"
#include "project/machine_code.hpp"
#include "report/kernel_cells.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// Static kernels of several units can share a name. An empty hash stands for unread code.
using HashesByName = std::map<std::string, std::set<std::string>>;

HashesByName hashes_of(const AuditedBuild& build) {
  HashesByName hashes;
  for (const auto& row : build.kernels) {
    hashes[row.kernel.name].insert(row.kernel.code ? row.kernel.code->hash : "");
  }
  return hashes;
}

// The kernels by which the user's binary differs from as-built.
struct Differing {
  Words missing;
  Words changed;
  Words extra;
};

// A library may bring its own copy of a template's kernel, so one name may have further hashes.
Differing compare(const HashesByName& theirs, const HashesByName& rebuilt) {
  Differing kernels;
  for (const auto& [name, hashes] : rebuilt) {
    if (!theirs.contains(name)) {
      kernels.missing.push_back(name);
    } else if (!std::ranges::includes(theirs.at(name), hashes)) {
      kernels.changed.push_back(name);
    }
  }
  for (const auto& [name, hashes] : theirs) {
    if (!rebuilt.contains(name)) {
      kernels.extra.push_back(name);
    }
  }
  return kernels;
}

// The link takes from an archive only the objects that the program uses.
void drop_unlinked_kernels(const HashesByName& theirs, Audit& audit) {
  for (auto& build : audit.builds) {
    std::erase_if(build.kernels, [&](const AuditedKernel& row) {
      return row.is_in_archive && !theirs.contains(row.kernel.name);
    });
  }
}

void judge_agreement(const HashesByName& theirs, const Target& target, Audit& audit) {
  auto all = names_in(audit);
  std::ranges::for_each(theirs, [&](const auto& kernel) { all.insert(kernel.first); });
  const ShortNames names(all);
  const auto binary = proximate(target.binary).string();
  const auto [missing, changed, extra] = compare(theirs, hashes_of(audit.builds[0]));
  Words faults;
  const bool is_stale = newer_source(target) != nullptr;
  if (!extra.empty() && is_stale) {
    faults.push_back("also has " + some_of(extra, names));
  } else if (!extra.empty()) {
    audit.warnings.push_back(
        fmt::format("{} also has {}, which the audit leaves out. None of the commands compiles "
                    "that code, so it comes from a library, or from an object that was up to date.",
                    binary, some_of(extra, names)));
  }
  if (!changed.empty()) {
    faults.push_back("has different machine code for " + some_of(changed, names));
  }
  if (!missing.empty()) {
    faults.push_back("lacks " + some_of(missing, names));
  }
  // An object that the database lacks can change how nvlink lays out the others' constants.
  const bool hides_objects = target.has_guessed_link && !extra.empty() && !is_stale;
  if (!faults.empty() && (target.may_hide_flags || hides_objects)) {
    audit.agreement_detail = fmt::format(
        "the compile database does not show {}, but `callcost record` would",
        hides_objects ? "all that is linked" : "the flags that your Makefile exports to nvcc");
    audit.warnings.push_back(fmt::format("{} {}.", binary, listed(faults)));
    return;
  }
  audit.agrees_with_binary = faults.empty();
  audit.agreement_detail = binary + (faults.empty() ? "" : " " + listed(faults));
}

} // namespace

const BuildStep* newer_source(const Target& target) {
  const auto newer = std::ranges::find_if(target.steps, [&](const BuildStep& step) {
    return exists(step.source) && last_write_time(step.source) > last_write_time(target.binary);
  });
  return newer == target.steps.end() ? nullptr : &*newer;
}

void check_agreement(const BuildRunner& build_runner, const Target& target, Audit& audit) {
  auto& detail = audit.agreement_detail;
  if (!audit.builds[0].is_usable()) {
    detail = "its device link fails";
    return;
  }
  if (audit.builds[0].kernels.empty()) {
    audit.warnings.push_back(fmt::format(
        "{} has no kernel for {}, so no launch can work on such a GPU. If it should have, check "
        "that its device link is given the same -arch or -gencode as its sources.",
        target.name, audit.arch));
  }
  if (!target.is_linked()) {
    detail = target.name + " is neither a program nor a shared library";
    return;
  }
  if (!is_regular_file(target.binary)) {
    detail = target.binary.empty() ? "none was found; build it, or name it with --binary"
                                   : proximate(target.binary).string() + " is not built";
    return;
  }
  HashesByName theirs;
  for (const auto& kernel : kernels_in(build_runner, target.binary, audit.arch)) {
    theirs[kernel.name].insert(kernel.code ? kernel.code->hash : "");
  }
  if (theirs.empty()) {
    detail = fmt::format("{} has no kernel for {}", proximate(target.binary).string(), audit.arch);
    if (!audit.builds[0].kernels.empty()) {
      audit.warnings.push_back(*detail + ". On such a GPU its launches fail, unless it holds PTX.");
    }
    return;
  }
  drop_unlinked_kernels(theirs, audit);
  if (std::ranges::any_of(audit.builds[0].kernels,
                          [](const auto& row) { return !row.kernel.code; })) {
    detail = "the machine code could not be read";
    return;
  }
  judge_agreement(theirs, target, audit);
}

void mark_code_changes(Audit& audit) {
  const auto hashes = hashes_of(audit.builds[0]);
  for (std::size_t index = 1; index < audit.builds.size() && audit.builds[0].is_usable(); ++index) {
    auto& build = audit.builds[index];
    const auto own = hashes_of(build);
    for (auto& row : build.kernels) {
      const auto known = hashes.find(row.kernel.name);
      if (known == hashes.end()) {
        row.code_change = CodeChange::added;
      } else if (row.kernel.code && !known->second.contains("")) {
        row.code_change =
            known->second.contains(row.kernel.code->hash) ? CodeChange::same : CodeChange::changed;
      }
    }
    for (const auto& [name, known] : hashes) {
      if (build.is_usable() && !own.contains(name)) {
        build.removed_kernels.push_back(name);
      }
    }
  }
}

} // namespace callcost
