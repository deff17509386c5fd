#pragma once

#include "audit/result.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

namespace callcost {

// Unless `shows_all`, only the kernels and calls that matter most.
Document audit_document(const Audit& audit, bool shows_all, bool is_recorded);

// Its parts. The comparison is that of --against.
std::string audit_opening(const Audit& audit, bool is_recorded);
void add_builds(const Audit& audit, Document& document);
void add_notices(const Audit& audit, bool shows_all, Document& document);
void add_advice(const Audit& audit, Document& document);
std::string audit_comparison(const Audit& audit);

Page audit_page(const Audit& audit);

} // namespace callcost
