#pragma once

// The one rule for every file that a command writes for its user.

#include "system/files.hpp"

#include <vector>

namespace callcost {

struct OutputFile {
  enum class Kind { result, page, chart };

  std::string name; // for a message: the option, as a rule
  std::string path; // empty where it was not asked for
  Kind kind = Kind::result;
};

// "-", or one of the system's names for it. Opening such a name again would empty a file that
// standard output is appended to.
bool is_standard_output(const std::string& path);

// Call before the work. Throws if an output cannot be written, or would replace an input, another
// output, or a file that callcost did not write as one of that kind. An input need not exist yet,
// and "-" is standard input.
void check_outputs(const std::vector<OutputFile>& outputs, const std::vector<std::string>& inputs);

} // namespace callcost
