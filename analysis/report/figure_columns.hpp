#pragma once

#include "metrics/figures.hpp"
#include "report/document.hpp"

namespace callcost {

// The columns in which a table shows its kernels' figures, from the table in metrics/figures.cpp.
class FigureColumns {
public:
  // `compact` leaves out every column that is 0 for all, where the width is needed for times.
  // `as_printed` keeps the system's part of shared memory, which comparisons leave out.
  enum class Style : std::uint8_t { full, compact, as_printed };

  FigureColumns(const std::vector<const Kernel*>& kernels, Style style);

  void add_headings(Table& table) const;
  // "32", "(24) 62" after a link, "24+" before one, "0..48", "≥32", "8/12" or "?".
  void add_cells(const Kernel& kernel, Cells& row) const;

private:
  [[nodiscard]] std::string cell(const Kernel& kernel, std::span<const Metric> column) const;

  Style style_;
  std::vector<std::span<const Metric>> columns_;
};

} // namespace callcost
