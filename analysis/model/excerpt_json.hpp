#pragma once

#include "model/excerpt.hpp"
#include "model/json.hpp"

namespace callcost {

CALLCOST_JSON_FIELDS(QuotedLine, file, line, text)
CALLCOST_JSON_FIELDS(CodeRun, source, mark, sass)
CALLCOST_JSON_FIELDS(Excerpt, variant, source, runs)

} // namespace callcost
