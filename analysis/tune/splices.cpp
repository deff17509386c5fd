#include "tune/splices.hpp"

#include "read/scan.hpp"

#include <span>

namespace callcost {
namespace {

std::map<Path, std::vector<Splice>> by_file(const std::vector<Splice>& splices) {
  std::map<Path, std::vector<Splice>> files;
  for (const auto& splice : splices) {
    auto& own = files[splice.file];
    if (!scan::contains(splice.text, "\n") || std::ranges::count(own, splice) == 0) {
      own.push_back(splice);
    }
  }
  for (auto& [file, own] : files) {
    std::ranges::stable_sort(own, {},
                             [](const Splice& each) { return std::pair(each.start, each.end); });
  }
  return files;
}

std::string text_between(const Words& lines, TextPosition start, TextPosition end) {
  std::string text;
  for (auto line = start.line; line <= end.line; ++line) {
    const auto& whole = lines.at(static_cast<std::size_t>(line - 1));
    text += line == end.line ? whole.substr(0, end.column) : whole + "\n";
  }
  return text.substr(std::min(start.column, text.size()));
}

// The splices are in order, and each begins on the line on which the one before it ends.
Edit edit_of(const Words& lines, std::span<const Splice> splices) {
  const auto first = splices.front().start.line;
  const auto last = splices.back().end.line;
  std::string text;
  TextPosition done{first};
  for (const auto& splice : splices) {
    text += text_between(lines, done, splice.start) + splice.text;
    done = splice.end;
  }
  text += text_between(lines, done, {last, std::string::npos}) + "\n";
  Words fresh;
  for (std::string_view rest = text; !rest.empty();) {
    fresh.emplace_back(scan::take_until(rest, '\n'));
  }
  return replaced(splices.front().file, first, last, fresh);
}

} // namespace

std::optional<Edits> edits_of(const std::vector<Splice>& splices) {
  Edits edits;
  for (const auto& [file, own] : by_file(splices)) {
    const auto lines = lines_of(file);
    // The edits go from the end of the file up, so that each leaves the next one's numbers true.
    for (auto stop = own.end(); stop != own.begin();) {
      auto start = stop - 1;
      for (; start != own.begin() && start[-1].end.line >= start->start.line; --start) {
        if (start[-1].end > start->start) {
          return std::nullopt;
        }
      }
      edits.push_back(edit_of(lines, {start, stop}));
      stop = start;
    }
  }
  return edits;
}

std::int64_t original_line(const std::vector<Splice>& splices, const Path& file,
                           std::int64_t line) {
  auto files = by_file(splices);
  for (const auto& splice : files[file]) {
    if (splice.start.line < line) {
      const auto added = std::ranges::count(splice.text, '\n');
      line = std::max(splice.start.line, line - added + splice.end.line - splice.start.line);
    }
  }
  return line;
}

} // namespace callcost
