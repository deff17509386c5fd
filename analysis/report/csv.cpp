#include "report/csv.hpp"

#include "report/text.hpp"
#include "system/printable.hpp"

namespace callcost {
namespace {

std::string field(std::string_view cell, Align align) {
  auto text = printable(cell);
  const auto first = text.find_first_not_of(' ');
  if (align == Align::left && first != std::string::npos &&
      std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
    text.insert(text.begin(), '\'');
  }
  // In some countries a spreadsheet splits at semicolons.
  if (text.find_first_of(",;\"") == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + "\"";
}

} // namespace

std::string render_csv(const Table& table) {
  std::string text;
  const auto add_row = [&](const auto& cell_at) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      text += field(cell_at(column), table.columns[column].align);
      text += column + 1 < table.columns.size() ? "," : "\n";
    }
  };
  add_row([&](std::size_t column) { return table.columns[column].title; });
  for (const auto& row : table.rows) {
    add_row([&](std::size_t column) { return row.at(column); });
  }
  return text;
}

} // namespace callcost
