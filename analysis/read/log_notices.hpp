#pragma once

// What ptxas and nvlink say in words: losses of performance, spills, stacks and register caps.

#include "read/log_places.hpp"
#include "read/log_records.hpp"

namespace callcost {

// `text` begins with the notice's first words, and `before` may end in its code.
std::optional<Record> parse_notice(std::string_view before, std::string_view text);

PlacedNotice placed_notice(const Record& record, std::int64_t place);

// Gives each kernel what was said of it, of its own copies of callees, or of its whole unit. A
// kernel that only a notice names joins the list. Returns the notices that belong to no kernel.
std::vector<Notice> attach_notices(const std::vector<PlacedNotice>& notices,
                                   const std::vector<PlacedFunction>& functions,
                                   std::vector<PlacedKernel>& kernels);

} // namespace callcost
