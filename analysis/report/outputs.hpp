#pragma once

// The one rule for every file that a command writes for its user.

#include "model/saved_result.hpp"
#include "report/page/page.hpp"
#include "system/files.hpp"

#include <vector>

namespace callcost {

// A patch begins so, and then names the command. `patch` and `git apply` pass over the text before
// a diff.
inline constexpr const char* patch_mark = "This is the advice of callcost ";

struct OutputFile {
  enum class Kind { result, page, chart, patch };

  std::string name; // for a message: the option, as a rule
  std::string path; // empty where it was not asked for
  Kind kind = Kind::result;
};

// Whether the path is "-" or a name such as /dev/stdout. Opening such a name again would empty a
// file that standard output is appended to.
bool is_standard_output(const std::string& path);

// Call before the work. Throws if an output cannot be written, or would replace an input, another
// output, or a file that callcost did not write as one of that kind. An input need not exist yet,
// and "-" is standard input.
void check_outputs(const std::vector<OutputFile>& outputs, const std::vector<std::string>& inputs);

void write_drawing(const std::string& path, std::string_view drawing);

// Where a command's result goes: to the terminal, to --json and to --html.
class ResultOutput {
public:
  explicit ResultOutput(Page (*page_of)(const SavedResult&)) : page_of_(page_of) {}

  // Call before the work, with the files that the command reads, and its other outputs.
  void check(const std::vector<std::string>& inputs = {},
             std::vector<OutputFile> outputs = {}) const;
  // Checks the file in which the command keeps its result whatever --json says.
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

protected:
  std::string path_;
  std::string page_;

private:
  [[nodiscard]] bool saves_json() const { return !path_.empty() && !is_standard_output(path_); }
  void deliver_page(std::string_view json) const;

  Page (*page_of_)(const SavedResult&);
};

} // namespace callcost
