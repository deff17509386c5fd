#include "audit/agreement.hpp"

#include "model/names.hpp"
#include "project/machine_code.hpp"
#include "report/kernel_cells.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// Static kernels of several units can share a name.
using HashesByName = std::map<std::string, std::set<std::string>>;

std::string some_of(const std::set<std::string>& names) {
  constexpr std::size_t most = 3;
  const ShortNames shortened(names);
  Words shown;
  for (const auto& name : names) {
    if (shown.size() == most) {
      shown.push_back(fmt::format("{} more", names.size() - most));
      break;
    }
    shown.push_back(shortened(name));
  }
  return listed(shown);
}

// Each as in "lacks a and b", with the user's binary for its subject.
Words disagreements(const HashesByName& theirs, const HashesByName& rebuilt) {
  std::map<std::string, std::set<std::string>> names_by_fault;
  for (const auto& [name, hashes] : rebuilt) {
    if (!theirs.contains(name)) {
      names_by_fault["lacks"].insert(name);
    } else if (theirs.at(name) != hashes) {
      names_by_fault["has other machine code for"].insert(name);
    }
  }
  for (const auto& [name, hashes] : theirs) {
    if (!rebuilt.contains(name)) {
      names_by_fault["also has"].insert(name);
    }
  }
  Words faults;
  for (const auto& [fault, names] : names_by_fault) {
    faults.push_back(fault + " " + some_of(names));
  }
  return faults;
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
  if (theirs.empty() && !audit.builds[0].kernels.empty()) {
    detail = fmt::format("{} has no kernel for {}", proximate(target.binary).string(), audit.arch);
    return;
  }
  HashesByName rebuilt;
  for (const auto& row : audit.builds[0].kernels) {
    if (!row.kernel.code) {
      detail = "the machine code could not be read";
      return;
    }
    rebuilt[row.kernel.name].insert(row.kernel.code->hash);
  }
  const auto faults = disagreements(theirs, rebuilt);
  audit.agrees_with_binary = faults.empty();
  detail = proximate(target.binary).string() + (faults.empty() ? "" : " " + listed(faults));
}

} // namespace callcost
