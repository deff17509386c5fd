#pragma once

// ptxas writes a row's file and function only where it takes them to have changed, and it misses
// some changes. The rows then have those of an earlier row. The rest of the table tells the truth.

#include "read/line_table.hpp"

#include <set>
#include <span>

namespace callcost {

using CodeAddress = std::pair<std::string_view, std::uint64_t>; // with its section

// A row as it was read, with what ptxas wrote for it.
struct ReadRow {
  LineRow* row = nullptr;
  std::string_view section;
  const ReadRow* call = nullptr;
  std::optional<std::uint64_t> name_offset; // of its inlined function, among the unit's names
  bool sets_file = false;
  bool sets_name = false;
};

// Takes one unit's rows and files. A file or a name that nothing tells is left empty.
void repair_rows(std::deque<ReadRow>& rows, const std::set<CodeAddress>& function_starts,
                 std::span<const std::string* const> files);

} // namespace callcost
