#include "report/figure_columns.hpp"

#include "report/kernel_cells.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

std::string bounds_cell(const Bounds& bounds) {
  if (!bounds.least || bounds.exact()) {
    return figure_cell(bounds.least);
  }
  return bounds.most ? fmt::format("{}..{}", *bounds.least, *bounds.most)
                     : fmt::format("≥{}", *bounds.least);
}

std::string with_link(const Kernel& kernel, const std::string& registers) {
  const auto before = kernel.before_link ? kernel.before_link->registers : std::nullopt;
  const bool has_risen = before && before != kernel.resources.registers;
  return (has_risen ? fmt::format("({}) ", *before) : "") + registers +
         (kernel.awaits_link ? "+" : "");
}

} // namespace

FigureColumns::FigureColumns(const std::vector<const Kernel*>& kernels, Style style)
    : style_(style) {
  for (auto rest = metrics(); !rest.empty();) {
    const auto& first = rest.front();
    const auto column = rest.first(rest.size() > 1 && rest[1].heading == first.heading ? 2 : 1);
    rest = rest.subspan(column.size());
    const auto shown = style == Style::compact ? Metric::Shown::if_not_zero : first.shown;
    const auto says_something = [&](const Kernel* kernel) {
      const auto text = cell(*kernel, column);
      return text != "?" && (text != "0" || shown == Metric::Shown::if_known);
    };
    if (!first.heading.empty() &&
        (shown == Metric::Shown::always || std::ranges::any_of(kernels, says_something))) {
      columns_.push_back(column);
    }
  }
}

void FigureColumns::add_headings(Table& table) const {
  for (const auto column : columns_) {
    table.columns.push_back({std::string(column.front().heading)});
  }
}

void FigureColumns::add_cells(const Kernel& kernel, Cells& row) const {
  for (const auto column : columns_) {
    // A variant that did not build has no kernel.
    row.push_back(kernel.symbol.empty() ? "" : cell(kernel, column));
  }
}

std::string FigureColumns::cell(const Kernel& kernel, std::span<const Metric> column) const {
  const auto& metric = column.front();
  if (metric.stored == &Resources::shared_bytes && style_ == Style::as_printed) {
    return figure_cell(kernel.resources.shared_bytes);
  }
  auto text = bounds_cell(metric.of(kernel));
  if (metric.stored == &Resources::registers) {
    return with_link(kernel, text);
  }
  if (column.size() == 1) {
    return text;
  }
  const auto second = bounds_cell(column.back().of(kernel));
  if (text == second && (text == "0" || text == "≥0" || text == "?")) {
    return text;
  }
  return text + "/" + second;
}

} // namespace callcost
