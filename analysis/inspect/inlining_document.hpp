#pragma once

// What `inspect --inlined` shows of one kernel, which must have its `inlining`.

#include "model/kernel.hpp"
#include "report/document.hpp"
#include "report/short_names.hpp"

namespace callcost {

// Where its registers are needed, and its functions. `most_rows` is 0 for all.
void add_inlining(Document& document, const Kernel& kernel, const ShortNames& names,
                  std::size_t most_rows);

Paragraph inlining_legend();

Chart flame_chart(const std::string& name, const Kernel& kernel, const ShortNames& names);

} // namespace callcost
