#include "report/page/cell_value.hpp"

#include <charconv>
#include <cmath>
#include <string>

namespace callcost {
namespace {

double scale_of(std::string_view unit) {
  unit.remove_prefix(unit.starts_with(' ') ? 1 : 0);
  // A counter's prefix, as in "12.3 M" or "4.10 kB (2.00x)".
  const auto word = unit.substr(0, unit.find(' '));
  if (const auto power = std::string_view("kMGTP").find(word.substr(0, 1));
      !word.empty() && power != std::string_view::npos &&
      (word.size() == 1 || word.substr(1) == "B")) {
    return std::pow(1e3, static_cast<double>(power + 1));
  }
  return unit == "s" ? 1e9 : unit == "ms" ? 1e6 : unit == "µs" ? 1e3 : 1;
}

std::string_view after(std::string_view text, std::string_view marker) {
  const auto found = text.rfind(marker);
  return found == std::string_view::npos ? text : text.substr(found + marker.size());
}

} // namespace

std::optional<double> value_of_cell(std::string_view cell) {
  cell = after(cell, "→ ");
  cell = cell.starts_with('(') ? after(cell, ") ") : cell;
  for (const std::string_view sign : {"±", "+", "≥"}) {
    cell.remove_prefix(cell.starts_with(sign) ? sign.size() : 0);
  }
  std::string digits(cell);
  std::erase(digits, ',');
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || !std::isfinite(value)) {
    return std::nullopt;
  }
  const std::string_view rest = end;
  return rest.starts_with('+') || rest.starts_with('/')
             ? value + value_of_cell(rest.substr(1)).value_or(0)
             : value * scale_of(rest);
}

} // namespace callcost
