#include "report/counter_table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

// In three digits, as in "12.3 M".
std::string with_prefix(double value, const char* unit) {
  constexpr std::array prefixes{"", "k", "M", "G", "T", "P"};
  std::size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) {
    value /= 1000;
  }
  const int decimals = prefix == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  const auto suffix = fmt::format("{}{}", prefixes[prefix], unit);
  return fmt::format("{:.{}f}{}{}", value, decimals, suffix.empty() ? "" : " ", suffix);
}

std::string counter_cell(const CountedRow& row, std::size_t index) {
  const auto& value = row.counters.values[index];
  if (!value) {
    return "?";
  }
  const auto unit = counter_table[index].unit;
  if (unit == CounterUnit::fraction) {
    return fmt::format("{:.0f}%", 100 * *value);
  }
  if (unit == CounterUnit::ratio) {
    return fmt::format("{:.2f}", *value);
  }
  auto cell = with_prefix(*value, unit == CounterUnit::bytes ? "B" : "");
  if (const double base = row.baseline ? row.baseline->values[index].value_or(0) : 0; base > 0) {
    cell += fmt::format(" ({:.2f}x)", *value / base);
  }
  return cell;
}

} // namespace

void add_counter_table(Document& document, const std::string& subject,
                       const std::vector<CountedRow>& rows) {
  Table table{{{subject, Align::left}}};
  for (const auto& counter : counter_table) {
    table.columns.push_back({counter.heading});
  }
  std::vector<std::string> reasons;
  for (const auto& row : rows) {
    auto& cells = table.rows.emplace_back(Cells{row.label});
    for (std::size_t index = 0; index < counter_table.size(); ++index) {
      cells.push_back(counter_cell(row, index));
    }
    if (row.counters.reason && std::ranges::count(reasons, *row.counters.reason) == 0) {
      reasons.push_back(*row.counters.reason);
    }
  }
  drop_unknown_columns(table);
  const bool has_figures = !rows.empty() && table.columns.size() > 1;
  if (has_figures) {
    document.emplace_back(table);
  }
  for (const auto& reason : reasons) {
    document.emplace_back(Paragraph{fmt::format(
        "{} could not be read: {}", has_figures ? "Some counters" : "The counters", reason)});
  }
}

Paragraph counter_legend() {
  std::string text = "The GPU's counters are read apart from the timing, for one launch.";
  for (const auto& counter : counter_table) {
    text += fmt::format(" {} {}.", counter.heading, counter.meaning);
  }
  return {text + " A figure in brackets is the multiple of the baseline's."};
}

} // namespace callcost
