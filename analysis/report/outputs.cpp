#include "report/outputs.hpp"

#include "model/error.hpp"
#include "read/scan.hpp"
#include "report/page/drawing.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace callcost {
namespace {

// A file's identity is equal for all its names. It is empty for a pipe or a terminal, where a write
// replaces nothing.
std::string file_identity(Path path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0) {
    return S_ISREG(status.st_mode) ? fmt::format("{} {}", status.st_dev, status.st_ino) : "";
  }
  // A write through a dangling link makes the link's target.
  constexpr int most_links = 40;
  std::error_code absent;
  for (int links = 0; links < most_links && is_symlink(path, absent); ++links) {
    path = path.parent_path() / read_symlink(path);
  }
  return weakly_canonical(absolute(path, absent), absent);
}

bool is_of_kind(const Path& file, OutputFile::Kind kind) {
  constexpr std::size_t head_bytes = 16 << 10;
  std::string head(head_bytes, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
  // A page is known by the marks that templates/page/ puts in it.
  if (kind == OutputFile::Kind::page) {
    return head.starts_with("<!DOCTYPE html>") && scan::contains(head, " · callcost</title>");
  }
  if (kind == OutputFile::Kind::chart) {
    return head.starts_with("<svg ") && scan::contains(head, ".paper { fill: var(--paper) }");
  }
  if (kind == OutputFile::Kind::patch) {
    return head.starts_with(patch_mark);
  }
  // start_result writes these fields first.
  std::erase_if(head,
                [](char letter) { return letter == ' ' || letter == '\n' || letter == '\r'; });
  return head.starts_with(R"({"format":)") && scan::contains(head, R"(,"command":")") &&
         scan::contains(head, R"(","callcost":")");
}

// An empty header or module is still a part of the user's build.
bool is_named_as_source(const Path& file) {
  constexpr std::array endings{".toml", ".cu",  ".cuh", ".c",   ".cc",    ".cpp",
                               ".h",    ".hpp", ".inc", ".npy", ".cubin", ".py"};
  return std::ranges::count(endings, file.extension().string()) > 0;
}

void refuse_other_kind(const OutputFile& output) {
  const Path file = output.path;
  std::error_code absent;
  if (is_block_file(file, absent) ||
      (is_regular_file(file, absent) &&
       (file_size(file) == 0 ? is_named_as_source(file) : !is_of_kind(file, output.kind)))) {
    constexpr std::array kinds{"result", "page", "chart", "patch"};
    throw bad_input(fmt::format("{} would replace {}, which is not a callcost {}", output.name,
                                output.path, kinds.at(static_cast<std::size_t>(output.kind))),
                    "Name another file, or move that one away first.");
  }
}

} // namespace

bool is_standard_output(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

void check_outputs(const std::vector<OutputFile>& outputs, const std::vector<std::string>& inputs) {
  // The files that already have a purpose, each with the name of that purpose.
  std::vector<std::pair<std::string, std::string>> taken{
      {file_identity("/dev/stdout"), "standard output"},
      {file_identity("/dev/stderr"), "standard error"}};
  for (const auto& output : outputs) {
    if (output.path.empty()) {
      continue;
    }
    const bool is_printed = is_standard_output(output.path);
    const auto identity = is_printed ? "-" : file_identity(output.path);
    for (const auto& input : inputs) {
      if (!identity.empty() && !input.empty() &&
          identity == file_identity(input == "-" ? "/dev/stdin" : input)) {
        throw bad_input(fmt::format("{} would replace {}, which this command reads{}", output.name,
                                    output.path,
                                    input == output.path ? ""
                                    : input == "-"       ? " as standard input"
                                                         : " as " + input),
                        "Name another file.");
      }
    }
    for (const auto& [other, name] : taken) {
      if (!identity.empty() && identity == other) {
        throw bad_input(fmt::format("{} and {} both go to {}", name, output.name, output.path),
                        "Give each a file of its own.");
      }
    }
    taken.emplace_back(identity, output.name);
    if (!is_printed) {
      refuse_other_kind(output);
      require_writable(output.path);
    }
  }
  if (std::ranges::any_of(outputs, [](const OutputFile& output) {
        return (output.kind == OutputFile::Kind::page || output.kind == OutputFile::Kind::chart) &&
               !output.path.empty();
      })) {
    require_matplotlib();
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

void ResultOutput::check(const std::vector<std::string>& inputs,
                         std::vector<OutputFile> outputs) const {
  outputs.insert(outputs.begin(), {{"--json", path_}, {"--html", page_, OutputFile::Kind::page}});
  check_outputs(outputs, inputs);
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
    write_drawing(page_, draw_html({page_of_({json, "this result"})}));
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
