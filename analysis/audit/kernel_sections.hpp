#pragma once

// The part of an audit's report that goes kernel by kernel.

#include "audit/result.hpp"
#include "report/document.hpp"

#include <set>

namespace callcost {

using KernelBuilds = std::vector<std::pair<const AuditedBuild*, const AuditedKernel*>>;

// Each kernel by its name. Between two builds, what changed comes first. Then what takes the time,
// then what has calls.
std::vector<std::pair<std::string, KernelBuilds>> kernels_by_importance(const Audit& audit);

std::set<std::string> names_in(const Audit& audit);

std::string change_word(CodeChange change);

void add_kernels(const Audit& audit, bool shows_all, Document& document);

} // namespace callcost
