#include "cli/command.hpp"
#include "cli/completion.hpp"

namespace callcost {

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> commands;
  commands.push_back(run_command());
  commands.push_back(new_command());
  commands.push_back(calibrate_command());
  commands.push_back(report_command());
  commands.push_back(merge_command());
  commands.push_back(inspect_command());
  commands.push_back(diff_command());
  commands.push_back(record_command());
  commands.push_back(audit_command());
  commands.push_back(tune_command());
  commands.push_back(host_command());
  commands.push_back(phases_command());
  commands.push_back(runtimes_command());
  commands.push_back(completion_command());
  return commands;
}

} // namespace callcost
