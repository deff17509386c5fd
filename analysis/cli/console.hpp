#pragma once

#include "cli/command.hpp"

#include <string>
#include <string_view>

namespace callcost {

// Standard error takes these three, so that standard output holds only the result.
void note(const std::string& message);
void warn(const std::string& message);
// Rewrites one line on a terminal. Elsewhere it prints a line every few seconds.
void progress(const std::string& message);

void print(std::string_view text);

// The --json option that every command with a result takes.
class ResultOutput {
public:
  // A command's own options, followed by these.
  std::vector<Option> options_after(std::vector<Option> options);
  // Call before the work, so that a mistyped path does not cost the result.
  void check() const;
  // Keeps a partial result in the file, if there is one.
  void checkpoint(std::string_view json) const;
  // Saves the JSON and prints the text; with "--json -", prints the JSON alone.
  void deliver(std::string_view json, std::string_view text) const;

  [[nodiscard]] bool wants_json() const { return !path_.empty(); }
  [[nodiscard]] bool wants_text() const { return path_ != "-"; }

private:
  std::string path_;
};

} // namespace callcost
