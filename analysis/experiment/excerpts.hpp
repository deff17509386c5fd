#pragma once

#include "experiment/result.hpp"
#include "model/marked_code.hpp"

namespace callcost {

// Reads the SASS from the variant's cubin. Throws if that is gone, or holds other code by now.
MarkedCode marked_code_of(const Variant& variant);

// The variant's SASS with the source lines that it came from.
Excerpt excerpt_of(const Variant& variant);

// Gives each group the excerpts of its baseline and of its heaviest call, then those of other
// variants whose code differs, until the result holds as many instructions as it may.
void keep_excerpts(RunResult& result);

} // namespace callcost
