#pragma once

// Asks the rewriter of variants/generator about a project's source. project_sources.py there
// describes the questions.

#include "model/project.hpp"

namespace callcost {

// Each record of the answer is fields that tabs part. A request is such a record too.
Words ask_rewriter(const BuildStep& unit, const std::string& arch, const Words& options,
                   const Words& requests = {});

} // namespace callcost
