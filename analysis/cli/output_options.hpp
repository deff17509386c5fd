#pragma once

#include "cli/command.hpp"
#include "cli/viewers.hpp"
#include "report/outputs.hpp"

namespace callcost {

// The --json and --html options that every command with a result takes.
class OutputOptions : public ResultOutput {
public:
  OutputOptions() : ResultOutput(page_of_result) {}

  // A command's own options, followed by these.
  std::vector<Option> options_after(std::vector<Option> options) {
    options.push_back(
        {"--json", "FILE", &path_, "Save the result as JSON; - prints the JSON alone"});
    options.push_back({"--html", "FILE", &page_, "Write the result as one self-contained page"});
    return options;
  }
};

} // namespace callcost
