#include "cli/console.hpp"

#include "report/text.hpp"
#include "system/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <sstream>

namespace callcost {
namespace {

void clear_progress() {
  if (isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "\r\033[K");
  }
}

} // namespace

void note(const std::string& message) {
  clear_progress();
  std::istringstream lines(message);
  const char* prefix = "callcost: ";
  for (std::string line; std::getline(lines, line); prefix = "") {
    fmt::print(stderr, "{}{}\n", prefix, printable(line));
  }
}

void warn(const std::string& message) { note("warning: " + message); }

void progress(const std::string& message) {
  if (isatty(STDERR_FILENO) != 0) {
    // A line that wraps cannot be rewritten.
    fmt::print(stderr, "\r\033[K{:.79}", printable(message));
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
    throw bad_input("cannot write to standard output: " + system_cause(),
                    "Send it to a file or pipe that has room.");
  }
}

std::vector<Option> ResultOutput::options_after(std::vector<Option> options) {
  options.push_back({"--json", "FILE", &path_, "Save the result as JSON; - prints the JSON alone"});
  return options;
}

void ResultOutput::check() const {
  // Tab completion makes this slip easy, and it would cost the user's own work.
  for (const char* ending : {".toml", ".cu", ".cuh", ".cpp", ".hpp", ".h", ".npy", ".cubin"}) {
    if (path_.ends_with(ending) && exists(Path(path_))) {
      throw bad_input(fmt::format("--json would replace {}", path_), "Name a .json file.");
    }
  }
  if (wants_json() && wants_text()) {
    require_writable(path_);
  }
}

void ResultOutput::checkpoint(std::string_view json) const {
  // A pipe or a device cannot take back what it was given.
  const Path path = path_;
  if (wants_json() && wants_text() && (!exists(path) || is_regular_file(symlink_status(path)))) {
    write_file(path, json);
  }
}

void ResultOutput::deliver(std::string_view json, std::string_view text) const {
  if (wants_json() && wants_text()) {
    write_file(path_, json);
  }
  print(wants_text() ? text : json);
}

} // namespace callcost
