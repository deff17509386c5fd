#include "project/patch.hpp"

#include "model/error.hpp"
#include "read/scan.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// `patch` refuses to change a file through a symbolic link.
Path file_of(const Edit& edit) { return weakly_canonical(absolute(Path(*edit.file))); }

// The file keeps its byte order mark and its kind of line ending.
std::string edited(std::string_view text, const Edit& edit) {
  const std::string mark = scan::take(text, "\xEF\xBB\xBF") ? "\xEF\xBB\xBF" : "";
  const std::string ending = scan::contains(text, "\r\n") ? "\r\n" : "\n";
  std::string added;
  for (const auto& line : edit.lines) {
    added += line.substr(0, line.find_last_not_of('\r') + 1) + ending;
  }
  if (edit.action != Edit::Action::replace) {
    // The empty line also ends a last line that has no newline, or that ends in a backslash.
    const auto gap = text.empty() ? "" : text.ends_with('\n') ? ending : ending + ending;
    return fmt::format("{}{}{}{}", mark, text, gap, added);
  }
  auto rest = text;
  for (std::int64_t line = 1; line < *edit.first_line; ++line) {
    scan::take_until(rest, '\n');
  }
  const auto before = text.substr(0, text.size() - rest.size());
  for (auto line = *edit.first_line; line <= *edit.last_line; ++line) {
    scan::take_until(rest, '\n');
  }
  return fmt::format("{}{}{}{}", mark, before, added, rest);
}

} // namespace

bool is_patch(const Edits& edits) {
  return std::ranges::any_of(edits, [](const Edit& edit) { return !edit.mends_toolkit; }) &&
         std::ranges::all_of(edits, [](const Edit& edit) {
           return edit.action != Edit::Action::by_hand || edit.mends_toolkit;
         });
}

Path patch_root(const Edits& edits, const Path& root) {
  auto common = weakly_canonical(root);
  for (const auto& edit : edits) {
    while (edit.file && *file_of(edit).lexically_relative(common).begin() == "..") {
      common = common.parent_path();
    }
  }
  return common;
}

std::map<Path, std::string> patched_texts(const Edits& edits) {
  std::map<Path, std::string> texts;
  for (const auto& edit : edits) {
    if (edit.action != Edit::Action::by_hand) {
      const auto file = file_of(edit);
      auto& text = texts.try_emplace(file, exists(file) ? read_file(file) : "").first->second;
      text = edited(text, edit);
    }
  }
  return texts;
}

std::string unified_diff(const Edits& edits, const Path& root) {
  const TemporaryFolder folder;
  std::string patch;
  for (const auto& [file, text] : patched_texts(edits)) {
    write_file(folder.path() / "edited", text);
    // The tab tells `patch` where a name with spaces ends.
    const auto name = file.lexically_relative(root).string() + "\t";
    const Path before = exists(file) ? file : "/dev/null";
    const auto finished = run_process(
        {{"diff", "--unified", "--text", "--label", exists(file) ? "a/" + name : before.string(),
          "--label", "b/" + name, before, folder.path() / "edited"},
         {},
         {{"LC_ALL", "C"}}});
    if (finished.ending != Finished::Ending::exited || finished.status > 1) {
      throw tool_failed("diff " + finished.how_it_ended(), finished.errors);
    }
    patch += finished.output;
  }
  return patch;
}

} // namespace callcost
