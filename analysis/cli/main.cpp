#include "cli/command_line.hpp"
#include "cli/completion.hpp"
#include "cli/console.hpp"
#include "cli/invocation.hpp"

#include <csignal>

namespace callcost {
namespace {

ExitCode dispatch(const std::vector<std::string>& words) {
  if (words.size() == 3 && words[0] == "--complete") {
    print(complete(words[1], words[2]));
    return ExitCode::done;
  }
  own_invocation() = invocation_of(words);
  const auto command = parse_command_line(words);
  return command ? command->run() : ExitCode::done;
}

} // namespace
} // namespace callcost

int main(int count, char** arguments) {
  using namespace callcost;
  // The launcher's Python leaves SIGPIPE ignored, and `callcost ... | head` should end quietly.
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  try {
    return static_cast<int>(dispatch({arguments + 1, arguments + count}));
  } catch (const Error& error) {
    note(error.what());
    return static_cast<int>(error.code());
  } catch (const std::exception& error) {
    note(error.what());
    return static_cast<int>(ExitCode::tool_failed);
  }
}
