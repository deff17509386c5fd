#include "cli/console.hpp"

#include "cli/drawing.hpp"
#include "cli/viewers.hpp"
#include "report/text.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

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

void write_drawing(const std::string& path, std::string_view drawing) {
  if (is_standard_output(path)) {
    print(drawing);
    return;
  }
  write_file(path, drawing);
  note("wrote " + path);
}

std::vector<Option> ResultOutput::options_after(std::vector<Option> options) {
  options.push_back({"--json", "FILE", &path_, "Save the result as JSON; - prints the JSON alone"});
  options.push_back({"--html", "FILE", &page_, "Write the result as one self-contained page"});
  return options;
}

void ResultOutput::check(const std::vector<std::string>& inputs) const {
  check_outputs({{"--json", path_}, {"--html", page_, OutputFile::Kind::page}}, inputs);
}

void ResultOutput::check_own_copy(const Path& copy) const {
  // --json may name the copy, since both get the same text.
  check_outputs({{"the build folder's result", copy}, {"--html", page_, OutputFile::Kind::page}},
                {});
}

void ResultOutput::checkpoint(std::string_view json) const {
  // A pipe or a device cannot take back what it was given.
  const Path path = path_;
  if (saves_json() && (!exists(path) || is_regular_file(symlink_status(path)))) {
    write_file(path, json);
  }
}

void ResultOutput::deliver(std::string_view json, std::string_view text) const {
  if (saves_json()) {
    write_file(path_, json);
  }
  // The page is still wanted where nobody reads the text any more.
  std::exception_ptr unprinted;
  try {
    print(wants_text() ? text : is_standard_output(path_) ? json : "");
  } catch (...) {
    unprinted = std::current_exception();
  }
  if (!page_.empty()) {
    deliver_page(json);
  }
  if (unprinted) {
    std::rethrow_exception(unprinted);
  }
}

void ResultOutput::deliver_page(std::string_view json) const {
  const InterruptGuard guard;
  try {
    write_drawing(page_, draw_html({page_of_result({json, "this result"})}));
  } catch (const Error& error) {
    Path kept = path_;
    if (!saves_json()) {
      create_directories(installation().cache);
      kept = proximate(installation().cache / fmt::format("undrawn-{}.json", getpid()));
      write_file(kept, json);
    }
    throw Error(error.code(), fmt::format("the page was not written: {}", error.what()),
                "The result is kept. Draw it with: " +
                    quoted_command({"callcost", "report", kept, "--html", page_}));
  }
}

} // namespace callcost
