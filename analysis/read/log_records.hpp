#pragma once

// The grammar of the records that ptxas, nvlink and cuobjdump print, wherever in a line they stand.

#include "model/kernel.hpp"

#include <string_view>
#include <vector>

namespace callcost {

enum class RecordKind {
  module,          // 0 bytes gmem
  entry,           // Compiling entry function 'k' for 'sm_90'
  properties,      // Function properties for k
  frame,           // 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
  usage,           // Used 8 registers, 256 bytes smem
  link_properties, // Function properties for 'k':
  link_usage,      // used 8 registers, 0 stack, 256 bytes smem
  unbounded_stack, // Stack size for entry function 'k' cannot be statically determined
  notice,          // (C7510) Potential Performance Loss: ..., and warnings and errors of that kind
  dump_arch,       // arch = sm_90
  dump_function,   // Function k:
  dump_usage,      // REG:8 STACK:0 SHARED:256
};

struct Record {
  RecordKind kind = RecordKind::module;
  std::string_view name;
  std::string_view arch;
  Resources resources;
  bool cut = false; // the line ends inside the record
  // ptxas subtracts what it spills to shared memory, even where that leaves less than nothing.
  bool has_negative_spills = false;
  bool names_barriers = false; // as only recent toolkits do
  // The words of a notice, or of the warning about a stack.
  std::string_view text;
  std::string_view code;
};

struct LineRecords {
  std::string_view before; // the text up to the first record
  std::vector<Record> records;
};

// Prose and scripts use a record's words too, but not after a tool's "info :".
bool ends_with_tag(std::string_view text);

// A quick test that spares most lines of a build log the rest.
bool may_hold_record(std::string_view line);

// `line` is one line of plain_text, and `previous` the record that ended the line before it.
LineRecords parse_records(std::string_view line, std::optional<RecordKind> previous);

} // namespace callcost
