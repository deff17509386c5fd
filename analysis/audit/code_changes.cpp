// Compares kernels by the hashes of their machine code: as-built with the user's binary, and each
// other build with the baseline.

#include "audit/audit.hpp"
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

std::string some_of(const Words& names, const ShortNames& shortened) {
  constexpr std::size_t most = 3;
  Words shown;
  for (std::size_t index = 0; index < std::min(names.size(), most + 1); ++index) {
    shown.push_back(index < most ? shortened(names[index])
                                 : fmt::format("{} more", names.size() - most));
  }
  return listed(shown);
}

// How the user's binary differs from as-built, as in "lacks a and b". Empty if it does not.
std::string disagreement(const HashesByName& theirs, const HashesByName& rebuilt) {
  std::set<std::string> all;
  for (const auto* hashes : {&theirs, &rebuilt}) {
    std::ranges::for_each(*hashes, [&](const auto& kernel) { all.insert(kernel.first); });
  }
  std::map<std::string, Words> names_by_fault;
  for (const auto& name : all) {
    if (!theirs.contains(name) || !rebuilt.contains(name)) {
      names_by_fault[theirs.contains(name) ? "also has" : "lacks"].push_back(name);
    } else if (theirs.at(name) != rebuilt.at(name)) {
      names_by_fault["has different machine code for"].push_back(name);
    }
  }
  Words faults;
  for (const auto& [fault, names] : names_by_fault) {
    faults.push_back(fault + " " + some_of(names, ShortNames(all)));
  }
  return listed(faults);
}

} // namespace

void check_agreement(const BuildRunner& build_runner, const Target& target, Audit& audit) {
  auto& detail = audit.agreement_detail;
  if (!target.is_linked()) {
    detail = "a static library holds no linked code";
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
  const auto rebuilt = hashes_of(audit.builds[0]);
  if (theirs.empty() && !rebuilt.empty()) {
    detail = fmt::format("{} has no kernel for {}", proximate(target.binary).string(), audit.arch);
  } else if (std::ranges::any_of(rebuilt, [](auto& each) { return each.second.contains(""); })) {
    detail = "the machine code could not be read";
  } else {
    const auto faults = disagreement(theirs, rebuilt);
    audit.agrees_with_binary = faults.empty();
    detail = proximate(target.binary).string() + (faults.empty() ? "" : " " + faults);
  }
}

void mark_code_changes(Audit& audit) {
  const auto hashes = hashes_of(audit.builds[0]);
  for (std::size_t index = 1; index < audit.builds.size(); ++index) {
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
