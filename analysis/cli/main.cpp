#include "cli/command_line.hpp"
#include "cli/completion.hpp"
#include "cli/invocation.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"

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
  handle_signals();
  try {
    return static_cast<int>(dispatch({arguments + 1, arguments + count}));
  } catch (const ClosedPipe&) {
    // `callcost ... | head` ends quietly, as any filter does.
    interrupt(SIGPIPE);
    return static_cast<int>(ExitCode::interrupted);
  } catch (const Error& error) {
    note(error.what());
    return static_cast<int>(interrupted() ? ExitCode::interrupted : error.code());
  } catch (const std::exception& error) {
    note(error.what());
    return static_cast<int>(ExitCode::tool_failed);
  }
}
