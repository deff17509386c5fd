#pragma once

// What the lines around the records tell about them.

#include "read/log_records.hpp"

namespace callcost {

// How the code was built, from the commands in the log and from the symbols.
struct BuildSigns {
  bool relocatable = false;
  bool link_time_optimised = false; // then ptxas runs at the link, and its figures are final
  bool dump_of_object = false;

  void read(std::string_view line);
  void read_symbol(std::string_view symbol);
};

// A fatal error of ptxas, or the dots that stand for lines left out of an excerpt.
bool ends_open_records(std::string_view line);

// What is kept of the record that ended a line, whose text is gone by the next.
struct LineEnding {
  RecordKind kind = RecordKind::module;
  bool has_arch = false;
  bool cut = false;
};

// Whether this line, which holds no record, is the end of the record on the line before it.
bool continues_record(std::string_view line, const LineEnding& previous);

} // namespace callcost
