#include "report/document.hpp"

#include <algorithm>

namespace callcost {
namespace {

void erase_column(Table& table, std::ptrdiff_t column) {
  table.columns.erase(table.columns.begin() + column);
  for (auto& row : table.rows) {
    row.erase(row.begin() + column);
  }
}

void erase_columns_holding(const std::string& cell, std::ptrdiff_t first, Table& table) {
  for (auto column = std::ssize(table.columns); column-- > first;) {
    if (std::ranges::all_of(table.rows,
                            [&](const Cells& row) { return row.begin()[column] == cell; })) {
      erase_column(table, column);
    }
  }
}

} // namespace

void drop_column(Table& table, const std::string& title) {
  const auto found = std::ranges::find(table.columns, title, &Column::title);
  if (found != table.columns.end()) {
    erase_column(table, found - table.columns.begin());
  }
}

void drop_unknown_columns(Table& table) { erase_columns_holding("?", 1, table); }

Table without_empty_columns(Table table) {
  erase_columns_holding("", 0, table);
  return table;
}

} // namespace callcost
