#include "read/log_lines.hpp"

#include "model/error.hpp"
#include "read/scan.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace callcost {
namespace {

using namespace scan;

bool is_control(char letter) { return static_cast<unsigned char>(letter) < ' '; }

// The test takes eight bytes at a time, since every byte of a log passes through here.
bool has_control(std::string_view line) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t below_space = 0;
  for (std::uint64_t word = 0; line.size() >= sizeof word; line.remove_prefix(sizeof word)) {
    std::memcpy(&word, line.data(), sizeof word);
    below_space |= (word - each_byte * ' ') & ~word;
  }
  return (below_space & each_byte * 0x80) != 0 || std::ranges::any_of(line, is_control);
}

// Skips what follows ESC: "[1;31m", a hyperlink or title up to BEL or ESC, or a character set's
// "(B".
void skip_escape(std::string_view& text) {
  if (take(text, "[")) {
    take_while(text, [](char letter) { return letter >= ' ' && letter <= '?'; });
  } else if (take(text, "]")) {
    take_while(text, [](char letter) { return !is_control(letter); });
    return;
  } else if (!take(text, "(") && !text.starts_with('\\')) {
    return;
  }
  text.remove_prefix(text.empty() || is_control(text[0]) ? 0 : 1);
}

// A carriage return stays: progress bars and old Macs end lines with it.
std::string without_controls(std::string_view line) {
  std::string narrow(line);
  std::erase(narrow, '\0');
  std::string clean;
  for (std::string_view rest = narrow; !rest.empty();) {
    clean += take_while(rest, [](char letter) { return !is_control(letter); });
    if (take(rest, "\033")) {
      skip_escape(rest);
    } else if (!rest.empty()) {
      if (rest[0] == '\r') {
        clean += '\r';
      } else if (rest[0] == '\t') {
        clean += ' ';
      }
      rest.remove_prefix(1);
    }
  }
  return clean;
}

using Respelling = std::pair<std::string_view, std::string_view>;
constexpr auto respellings = std::to_array<Respelling>({
    {"\"", "'"},      {"`", "'"},     {"\u2018", "'"}, {"\u2019", "'"},  {"\u201c", "'"},
    {"\u201d", "'"},  {"\x91", "'"},  {"\x92", "'"},   {"\\'", "'"},     {"\\\"", "'"},
    {"\\u0027", "'"}, {"&#39;", "'"}, {"&#039;", "'"}, {"&#x27;", "'"},  {"&apos;", "'"},
    {"&quot;", "'"},  {"&lt;", "<"},  {"&gt;", ">"},   {"&amp;", "&"},   {"&nbsp;", " "},
    {"\u00a0", " "},  {"\xa0", " "},  {"\\t", " "},    {"\\_", "_"},     {"\\r", "\n"},
    {"\\n", "\n"},    {"<br>", "\n"}, {"<br/>", "\n"}, {"<br />", "\n"}, {"\u200b", ""},
});

constexpr auto needs_a_look = [] {
  std::array<bool, 256> table{};
  for (const auto& spelling : respellings) {
    table.at(static_cast<unsigned char>(spelling.first[0])) = true;
  }
  std::fill(table.begin() + 0x80, table.end(), true);
  table[' '] = true;
  return table;
}();

// One character, or the plain form of one that is spelt another way.
std::string_view take_plain(std::string_view& text) {
  for (const auto& [spelt, plain] : respellings) {
    if (text[0] == spelt[0] && take(text, spelt)) {
      return plain;
    }
  }
  // A character is taken whole, so that a later byte of UTF-8 does not pass for a Windows quotation
  // mark.
  std::size_t size = 1;
  while (static_cast<unsigned char>(text[0]) >= 0xC0 && size < text.size() &&
         (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80) {
    ++size;
  }
  const auto character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

} // namespace

LineSplitter::LineSplitter(std::function<void(std::string_view)> take_line)
    : take_line_(std::move(take_line)) {}

void LineSplitter::feed(std::string_view piece) {
  while (true) {
    const auto end = piece.find('\n');
    const auto part = piece.substr(0, end);
    if (unfinished_.size() + part.size() > max_line_bytes) {
      throw bad_input(
          fmt::format("a line is longer than the limit of {} MiB", max_line_bytes >> 20),
          "Check that it is a build log.");
    }
    if (end == nowhere) {
      unfinished_ += part;
      return;
    }
    if (unfinished_.empty()) {
      deliver(part);
    } else {
      unfinished_ += part;
      deliver(unfinished_);
      unfinished_.clear();
    }
    piece.remove_prefix(end + 1);
    ++line_number_;
  }
}

std::string LineSplitter::finish() {
  const auto rest = without_controls(std::exchange(unfinished_, {}));
  deliver(rest);
  return rest.substr(rest.rfind('\r') + 1);
}

void LineSplitter::deliver(std::string_view line) {
  line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  if (!has_control(line)) {
    take_line_(line);
    return;
  }
  const auto clean = without_controls(line);
  for (std::string_view rest = clean; !rest.empty();) {
    take_line_(take_until(rest, '\r'));
  }
}

std::string plain_text(std::string_view line) {
  std::string text;
  text.reserve(line.size());
  while (!line.empty()) {
    text += take_while(
        line, [](char letter) { return !needs_a_look[static_cast<unsigned char>(letter)]; });
    if (!line.empty()) {
      const auto plain = take(line, " ") ? " " : take_plain(line);
      if (plain != " " || !text.ends_with(' ')) {
        text += plain;
      }
    }
  }
  return text;
}

std::string_view job_prefix(std::string_view before_record) {
  // A byte order mark may stand before the first line's prefix.
  take_while(before_record, [](char letter) { return static_cast<unsigned char>(letter) >= 0x80; });
  while (!before_record.empty()) {
    const auto word = take_while(before_record, [](char c) { return c != ' ' && c != ']'; });
    before_record.remove_prefix(before_record.empty() ? 0 : 1);
    auto rest = word;
    const bool docker = take(rest, "#");
    const auto number = take_while(rest, is_digit);
    if (!docker && take(rest, ":")) {
      take_while(rest, is_digit); // MSBuild's "2:5>" names a project's fifth request
    }
    if (!number.empty() && (docker ? rest.empty() : take(rest, ">"))) {
      return word.substr(0, word.size() - rest.size());
    }
  }
  return {};
}

} // namespace callcost
