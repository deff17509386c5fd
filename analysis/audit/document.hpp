#pragma once

#include "audit/result.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"
#include "report/short_names.hpp"

#include <set>

namespace callcost {

// Unless `shows_all`, the document has only the kernels and calls that matter most.
Document audit_document(const Audit& audit, bool shows_all, bool is_recorded);
Page audit_page(const Audit& audit);

// The parts that the text and the page share.
std::string no_better_build(const Audit& audit);
std::string kernel_legend(const Audit& audit);
std::string audit_opening(const Audit& audit, bool is_recorded);
void add_builds(const Audit& audit, Document& document);
std::string agreement_sentence(const Audit& audit);
void add_kernels(const Audit& audit, bool shows_all, Document& document);
void add_setting(const Audit& audit, Page& page);
void add_notices(const Audit& audit, bool shows_all, Document& document);
void add_advice(const Audit& audit, Document& document);
void add_edits(const std::vector<Edit>& edits, Document& document);
std::string audit_comparison(const Audit& audit); // the outcome of --against
std::string change_word(CodeChange change);
// The first few kernels, as in "a, b, c and 4 more".
std::string some_of(const Words& names, const ShortNames& shortened);
std::set<std::string> names_in(const Audit& audit);

// Each kernel's name and rows, those that matter most first. With --against, changed kernels lead.
using KernelBuilds = std::vector<std::pair<const AuditedBuild*, const AuditedKernel*>>;
std::vector<std::pair<std::string, KernelBuilds>> kernels_by_importance(const Audit& audit);

std::string timed_by_word(TimedBy method);
std::string memory_word(const AuditedKernel& row);
// What was replayed of one kernel, what could not be, and where memory differs.
std::vector<std::string> replay_remarks(const KernelBuilds& rows);
// The causes, the counters and the executed calls, where there are any.
void add_explanations(const Audit& audit, bool shows_all, Document& document);

} // namespace callcost
