#include "experiment/variant_table.hpp"

#include "experiment/findings.hpp"
#include "report/figure_columns.hpp"
#include "report/quantities.hpp"
#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace callcost {
namespace {

// A column is left out of a table in which none of its cells says anything.
struct VariantColumn {
  Column column;
  std::function<std::string(const Variant&)> cell;
};

std::string verdict_cell(const Variant& variant, const RunResult& result) {
  const auto* baseline = find_named(result.variants, variant.baseline);
  if (!variant.is_sound()) {
    return variant.status == Status::wrong ? "WRONG" : "FAILED";
  }
  if (variant.is_empty_kernel()) {
    return "EMPTY";
  }
  if (baseline == &variant) {
    return "baseline";
  }
  if (baseline != nullptr && baseline->is_empty_kernel()) {
    return "no rival";
  }
  if (baseline != nullptr && variant.has_code_of(*baseline) && baseline->block == variant.block &&
      baseline->grid == variant.grid) {
    return "same code";
  }
  return variant.ratio ? format_verdict(variant.ratio->verdict) : "";
}

// An empty kernel's time stays out of the table, where it would be read against a working one's.
std::vector<VariantColumn> columns_of(const RunResult& result, double scale_ns) {
  const auto is_compared = [](const Variant& v) { return v.ratio && !v.is_empty_kernel(); };
  return {
      {{"occ"},
       [](const Variant& v) {
         return v.occupancy ? fmt::format("{:.0f}%", 100 * v.occupancy->fraction()) : "";
       }},
      {{"build"},
       [](const Variant& v) {
         return v.build_seconds ? fmt::format("{:.1f}s", *v.build_seconds) : "";
       }},
      {{(result.is_all_on_cpu() ? "CPU time " : "time ") + time_unit(scale_ns)},
       [=](const Variant& v) {
         return v.timing && !v.is_empty_kernel() ? format_bare_time(v.timing->time_ns, scale_ns)
                                                 : "";
       }},
      {{"ratio"}, [=](const Variant& v) { return is_compared(v) ? format_ratio(*v.ratio) : ""; }},
      {{"95%"},
       [=](const Variant& v) {
         return is_compared(v) && v.ratio->to != v.name ? format_interval(*v.ratio) : "";
       }},
      {{"verdict", Align::left}, [&](const Variant& v) { return verdict_cell(v, result); }},
  };
}

} // namespace

Table variant_table(const RunResult& result, const std::vector<const Variant*>& variants) {
  double scale_ns = HUGE_VAL;
  for (const auto* variant : variants) {
    scale_ns = variant->timing && !variant->is_empty_kernel()
                   ? std::min(scale_ns, variant->timing->time_ns)
                   : scale_ns;
  }
  std::vector<const Kernel*> kernels;
  std::ranges::transform(variants, std::back_inserter(kernels),
                         [](const Variant* variant) { return &variant->kernel; });
  const FigureColumns figures(kernels, FigureColumns::Style::compact);
  Table table{{{"variant", Align::left}}};
  figures.add_headings(table);
  for (const auto* variant : variants) {
    figures.add_cells(variant->kernel, table.rows.emplace_back(Cells{label_of(*variant)}));
  }
  for (const auto& [column, cell] : columns_of(result, scale_ns)) {
    if (std::ranges::all_of(variants, [&](const auto* v) { return cell(*v).empty(); })) {
      continue;
    }
    table.columns.push_back(column);
    for (std::size_t row = 0; row < variants.size(); ++row) {
      table.rows[row].push_back(cell(*variants[row]));
    }
  }
  // Long names would wrap. The JSON has these figures too, and they are the least missed.
  for (const std::string title : {"build", "instr"}) {
    if (!fits_unwrapped(table)) {
      drop_column(table, title);
    }
  }
  return table;
}

} // namespace callcost
