#include "system/console.hpp"

#include "model/error.hpp"
#include "system/files.hpp"
#include "system/interrupt.hpp"
#include "system/printable.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <sstream>

namespace callcost {
namespace {

// Never throws: a closed terminal must not keep a result from being saved.
void write_to_stderr(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stderr) != text.size() && errno == EPIPE) {
    interrupt(SIGPIPE);
  }
}

void clear_progress() {
  if (isatty(STDERR_FILENO) != 0) {
    write_to_stderr("\r\033[K");
  }
}

} // namespace

void note(const std::string& message) {
  clear_progress();
  std::istringstream lines(message);
  const char* prefix = "callcost: ";
  for (std::string line; std::getline(lines, line); prefix = "") {
    write_to_stderr(fmt::format("{}{}\n", prefix, printable(line)));
  }
}

void warn(const std::string& message) { note("warning: " + message); }

void progress(const std::string& message) {
  if (isatty(STDERR_FILENO) != 0) {
    // A line that wraps cannot be rewritten.
    write_to_stderr(fmt::format("\r\033[K{:.79}", printable(message)));
    return;
  }
  using Clock = std::chrono::steady_clock;
  static auto last_shown = Clock::now();
  if (Clock::now() - last_shown > std::chrono::seconds(3)) {
    note(message);
    last_shown = Clock::now();
  }
}

void print(std::string_view text) {
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    if (errno == EPIPE) {
      throw ClosedPipe();
    }
    throw bad_input("cannot write to standard output: " + system_cause(),
                    "Send it to a file or pipe that has room.");
  }
}

} // namespace callcost
