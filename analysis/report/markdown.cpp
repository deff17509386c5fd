#include "report/markdown.hpp"

#include "report/text.hpp"
#include "system/printable.hpp"

namespace callcost {
namespace {

std::string escaped(std::string_view text) {
  constexpr std::string_view markup = "\\`*_[]|~#!$";
  const auto plain = printable(text);
  std::string result;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char letter = plain[at];
    const bool starts_link =
        plain.compare(at, 3, "://") == 0 || (letter == '.' && result.ends_with("www"));
    if (letter == '<' || letter == '>' || letter == '&') {
      result += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
    } else if (letter == '@') {
      result += "@&#8203;"; // GitHub finds mentions after it has undone any escape
    } else {
      result += starts_link || markup.find(letter) != std::string_view::npos ? "\\" : "";
      result += letter;
    }
  }
  return result;
}

// Escapes the characters that would open a list, a rule or code at the start of a line.
std::string escaped_line(std::string_view text) {
  auto line = escaped(text);
  line.erase(0, line.find_first_not_of(' '));
  const auto mark = line.find_first_not_of("0123456789");
  const std::string_view marks = mark == 0 ? "-+=" : ".)";
  if (mark != std::string::npos && marks.find(line[mark]) != std::string_view::npos) {
    line.insert(mark, "\\");
  }
  return line + "\n";
}

std::string markdown_of(const Heading& heading) { return "### " + escaped_line(heading.text); }

std::string markdown_of(const Paragraph& paragraph) { return escaped_line(paragraph.text); }

std::string markdown_of(const List& list) {
  std::string text;
  for (const auto& item : list.items) {
    text += "- " + escaped_line(item);
  }
  return text;
}

std::string markdown_of(const Verbatim& verbatim) {
  // No line can close a fence that is longer than it has backticks.
  std::string fence = "```";
  std::string body;
  for (const auto& line : verbatim.lines) {
    while (line.find(fence) != std::string::npos) {
      fence += fence;
    }
    body += printable(line) + "\n";
  }
  return fence + "\n" + body + fence + "\n";
}

std::string markdown_of(const Picture auto&) { return ""; }

std::string markdown_of(const Table& table) {
  std::string titles = "|";
  std::string text = "\n|";
  for (const auto& column : table.columns) {
    titles += " " + escaped(column.title) + " |";
    text += column.align == Align::left ? " --- |" : " ---: |";
  }
  for (const auto& row : table.rows) {
    text += "\n|";
    for (const auto& cell : row) {
      text += " " + escaped(cell) + " |";
    }
  }
  return titles + text + "\n";
}

} // namespace

std::string render_markdown(const Document& document) {
  std::string text;
  for (const auto& block : document) {
    text += text.empty() || is_picture(block) ? "" : "\n";
    text += std::visit([](const auto& part) { return markdown_of(part); }, block);
  }
  return text;
}

} // namespace callcost
