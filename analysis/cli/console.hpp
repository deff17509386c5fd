#pragma once

#include "cli/command.hpp"
#include "cli/outputs.hpp"

#include <string>
#include <string_view>

namespace callcost {

// Standard error takes these three, so that standard output holds only the result.
void note(const std::string& message);
void warn(const std::string& message);
// Rewrites one line on a terminal. Elsewhere it prints a line every few seconds.
void progress(const std::string& message);

// What print throws once the reader of standard output has gone.
struct ClosedPipe : std::exception {};

void print(std::string_view text);

void write_drawing(const std::string& path, std::string_view drawing);

// The --json and --html options that every command with a result takes.
class ResultOutput {
public:
  // A command's own options, followed by these.
  std::vector<Option> options_after(std::vector<Option> options);
  // Call before the work, with the files that the command reads. See check_outputs.
  void check(const std::vector<std::string>& inputs = {}) const;
  // The same for a file in which the command keeps its result whatever --json says.
  void check_own_copy(const Path& copy) const;
  // Keeps a partial result in the file, if there is one.
  void checkpoint(std::string_view json) const;
  // Saves the JSON and prints the text, then draws the page from that JSON, as `report` would.
  // What goes to "-" is printed in place of the text.
  void deliver(std::string_view json, std::string_view text) const;

  [[nodiscard]] const std::string& json_path() const { return path_; }
  [[nodiscard]] bool wants_json() const { return !path_.empty() || !page_.empty(); }
  [[nodiscard]] bool wants_text() const {
    return !is_standard_output(path_) && !is_standard_output(page_);
  }

private:
  [[nodiscard]] bool saves_json() const { return !path_.empty() && !is_standard_output(path_); }
  void deliver_page(std::string_view json) const;

  std::string path_;
  std::string page_;
};

} // namespace callcost
