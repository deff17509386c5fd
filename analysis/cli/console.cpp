#include "cli/console.hpp"

#include "cli/drawing.hpp"
#include "cli/viewers.hpp"
#include "report/text.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <fstream>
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

void check_drawing(const std::string& option, const std::string& path) {
  if (path.empty()) {
    return;
  }
  if (path != "-") {
    require_writable(path);
    // As in `report --html a.json b.json`, where the page's name was forgotten.
    if (is_regular_file(Path(path)) && file_size(Path(path)) > 0 && !path.ends_with(".html") &&
        !path.ends_with(".svg") && std::ifstream(path).peek() != '<') {
      throw bad_input(fmt::format("{} would replace {}", option, path),
                      fmt::format("Name a .{} file.", option.substr(2)));
    }
  }
  require_matplotlib();
}

void write_drawing(const std::string& path, std::string_view drawing) {
  if (path == "-") {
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

void ResultOutput::check() const {
  // Tab completion makes this slip easy, and it would cost the user's own work.
  for (const char* ending : {".toml", ".cu", ".cuh", ".cpp", ".hpp", ".h", ".npy", ".cubin"}) {
    if (path_.ends_with(ending) && exists(Path(path_))) {
      throw bad_input(fmt::format("--json would replace {}", path_), "Name a .json file.");
    }
  }
  if (saves_json()) {
    require_writable(path_);
  }
  if (!path_.empty() && !page_.empty() &&
      weakly_canonical(absolute(Path(path_))) == weakly_canonical(absolute(Path(page_)))) {
    throw bad_input("--json and --html both name " + path_, "Give each a file of its own.");
  }
  check_drawing("--html", page_);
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
  print(wants_text() ? text : path_ == "-" ? json : "");
  if (!page_.empty()) {
    deliver_page(json);
  }
}

void ResultOutput::deliver_page(std::string_view json) const {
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
