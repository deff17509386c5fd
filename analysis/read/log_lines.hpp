#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace callcost {

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

// Cuts a log into lines, without colour codes and control bytes. That alone makes UTF-16 readable.
class LineSplitter {
public:
  explicit LineSplitter(std::function<void(std::string_view)> take_line);

  void feed(std::string_view piece);
  // Returns the last line if no line break ends it, and otherwise nothing.
  std::string finish();

  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

private:
  void deliver(std::string_view line);

  std::function<void(std::string_view)> take_line_;
  std::string unfinished_;
  std::int64_t line_number_ = 1;
};

// Undoes what forums, HTML and string literals do to text: every quotation mark becomes ', each
// run of spaces one space, and an escaped line break a real one.
std::string plain_text(std::string_view line);

// MSBuild's "2>" or Docker's "#14" among the text before a record; empty if it has neither.
std::string_view job_prefix(std::string_view before_record);

} // namespace callcost
