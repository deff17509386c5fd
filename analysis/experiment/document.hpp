#pragma once

#include "experiment/result.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

namespace callcost {

// `is_recorded`: the result comes from a file, and must not pass for a measurement of this machine.
Document run_document(const RunResult& result, bool is_recorded);

// The parts that the text and the page share. The first two take rows of one target and one shard.
std::string opening_of(const RunResult& result, bool is_recorded);
void add_group(Document& document, const RunResult& result, const GroupSummary& group);
List legend_of(const RunResult& result);

Page run_page(const RunResult& result);

} // namespace callcost
