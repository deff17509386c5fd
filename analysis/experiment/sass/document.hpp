#pragma once

#include "model/marked_code.hpp"
#include "report/document.hpp"

#include <map>

namespace callcost {

Document sass_document(const MarkedCode& left, const MarkedCode& right);

// How many lines bear each mark.
using MarkCounts = std::map<std::string, std::int64_t>;

std::string summary_of_marks(MarkCounts marks);
Paragraph legend_of_marks();

} // namespace callcost
