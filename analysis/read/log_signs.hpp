#pragma once

// What a log's other lines, such as commands and errors, say about how its kernels were built.

#include "read/log_records.hpp"

#include <algorithm>

namespace callcost {

// How the code was built and how the build ended, from the lines that are no records.
struct BuildSigns {
  bool compiles_relocatable = false; // a command makes machine code that a link has to finish
  bool link_time_optimised = false;  // then ptxas runs at the link, and its figures are final
  bool debugs = false;
  bool dump_of_object = false;
  // CMake announces a device link, and may print its command as well.
  std::int64_t links_announced = 0;
  std::int64_t link_commands = 0;
  bool is_linking = false;            // the last step that the log shows is a device link
  std::optional<std::string> failure; // the first line that tells of one

  void read(std::string_view line);
  [[nodiscard]] std::int64_t device_links() const {
    return std::max(links_announced, link_commands);
  }
  // The first member with only PTX or LTO code, in an archive that cuobjdump has listed.
  [[nodiscard]] std::optional<std::string> member_without_code() const;

private:
  void read_flags(std::string_view line);
  void read_member(std::string_view line);

  std::optional<std::string> member_without_code_;
  std::string member_;
  bool member_has_code_ = false;
  bool member_has_source_ = false;
};

// Only relocatable code has statics with such prefixes, and numbered clones of functions.
bool is_relocatable_symbol(std::string_view symbol);

// Whether a last line with no line break is the beginning of one that would have held a record.
// `tag` is what stood before an earlier record, such as "12:30:01 ptxas info : ".
bool begins_record_line(std::string_view line, std::string_view tag);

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
