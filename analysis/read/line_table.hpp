#pragma once

// A cubin's .debug_line. It is DWARF 2 with an extension of NVIDIA's, by which a row names the
// function that it was inlined from, and the row of that call. nvdisasm prints no such names.

#include "read/cubin.hpp"

#include <deque>
#include <map>

namespace callcost {

struct LineRow {
  std::uint64_t address = 0;         // within its section
  const std::string* file = nullptr; // null where the table does not tell
  std::int64_t line = 0;
  const LineRow* inlined_at = nullptr; // null for a function's own code
  std::string_view function;           // the symbol of what was inlined, where it is known

  bool operator==(const LineRow&) const = default;
};

class LineTable {
public:
  // The cubin's bytes must outlive the table. Throws if it is damaged.
  explicit LineTable(const Cubin& cubin);
  LineTable(const LineTable&) = delete;
  LineTable& operator=(const LineTable&) = delete;

  // Null for code with no line information.
  [[nodiscard]] const LineRow* row_at(std::string_view section, std::uint64_t address) const;

private:
  friend class LineProgram;

  std::deque<std::string> files_;
  std::deque<LineRow> rows_;
  // From each address on. A null row marks the end of a stretch of code.
  std::map<std::string_view, std::map<std::uint64_t, const LineRow*>> by_section_;
};

} // namespace callcost
