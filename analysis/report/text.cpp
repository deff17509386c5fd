#include "report/text.hpp"

#include "system/printable.hpp"

#include <algorithm>
#include <numeric>

namespace callcost {
namespace {

constexpr std::size_t gutter = 2;

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(printable(text), starts_character));
}

// Breaks at spaces, and inside a word only if the word alone is too wide, then after a `::` if it
// has one.
std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (true) {
    std::size_t end = 0;
    for (std::size_t used = 0; end < text.size(); ++end) {
      if (starts_character(text[end]) && used++ == width) {
        break;
      }
    }
    if (end == text.size()) {
      lines.emplace_back(text);
      return lines;
    }
    const auto space = text.rfind(' ', end);
    const bool at_space = space != std::string_view::npos && space > 0;
    // A word that is too long breaks between the parts of a name, but not inside a "::".
    if (const auto joint = text.find_last_of(":/", end - (text[end] == ':' ? 2 : 1)); joint < end) {
      end = joint + 1;
    }
    lines.emplace_back(text.substr(0, at_space ? space : end));
    text.remove_prefix(at_space ? space + 1 : end);
  }
}

std::string indented(std::string_view text, const std::string& first_prefix) {
  std::string result;
  for (const auto& line : wrapped(printable(text), text_columns - first_prefix.size())) {
    result += result.empty() ? first_prefix : std::string(first_prefix.size(), ' ');
    result += line + "\n";
  }
  return result;
}

std::vector<std::size_t> unwrapped_widths(const Table& table) {
  std::vector<std::size_t> widths;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = std::max<std::size_t>(1, width_of(table.columns[column].title));
    for (const auto& row : table.rows) {
      width = std::max(width, width_of(row.at(column)));
    }
    widths.push_back(std::min(width, text_columns));
  }
  return widths;
}

std::size_t total_of(const std::vector<std::size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), gutter * (widths.size() - 1));
}

std::vector<std::size_t> column_widths(const Table& table) {
  constexpr std::size_t narrowest = 12;
  auto widths = unwrapped_widths(table);
  for (auto total = total_of(widths); total > text_columns; --total) {
    std::size_t* widest = nullptr;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (table.columns[column].align == Align::left &&
          widths[column] > (widest != nullptr ? *widest : narrowest)) {
        widest = &widths[column];
      }
    }
    if (widest == nullptr) {
      break;
    }
    --*widest;
  }
  return widths;
}

std::string table_row(const Table& table, const std::vector<std::size_t>& widths,
                      const std::vector<std::string>& row) {
  std::vector<std::vector<std::string>> cells;
  std::size_t height = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    cells.push_back(wrapped(printable(row.at(column)), widths[column]));
    height = std::max(height, cells.back().size());
  }
  std::string text;
  for (std::size_t depth = 0; depth < height; ++depth) {
    std::string line;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const auto part = depth < cells[column].size() ? cells[column][depth] : "";
      const std::string padding(widths[column] - width_of(part), ' ');
      line += table.columns[column].align == Align::left ? part + padding : padding + part;
      line.append(gutter, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + "\n";
  }
  return text;
}

std::string render(const Heading& heading) {
  return indented(heading.text, "") +
         std::string(std::min(width_of(heading.text), text_columns), '-') + "\n";
}

std::string render(const Paragraph& paragraph) { return indented(paragraph.text, ""); }

std::string render(const List& list) {
  std::string text;
  for (const auto& item : list.items) {
    text += indented(item, "- ");
  }
  return text;
}

std::string render(const Verbatim& verbatim) {
  std::string text;
  for (const auto& line : verbatim.lines) {
    text += printable(line) + "\n";
  }
  return text;
}

std::string render(const Picture auto&) { return ""; }

std::string render(const Table& table) {
  const auto widths = column_widths(table);
  std::vector<std::string> titles;
  titles.reserve(table.columns.size());
  for (const auto& column : table.columns) {
    titles.push_back(column.title);
  }
  auto text = table_row(table, widths, titles);
  for (const auto& row : table.rows) {
    text += table_row(table, widths, row);
  }
  return text;
}

} // namespace

bool fits_unwrapped(const Table& table) {
  return total_of(unwrapped_widths(table)) <= text_columns;
}

std::string render_text(const Document& document) {
  std::string text;
  bool after_heading = true;
  for (const auto& block : document) {
    if (is_picture(block)) {
      continue;
    }
    text += after_heading ? "" : "\n";
    text += std::visit([](const auto& part) { return render(part); }, block);
    after_heading = std::holds_alternative<Heading>(block);
  }
  return text;
}

} // namespace callcost
