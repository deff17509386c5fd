#include "experiment/tables.hpp"

#include "experiment/findings.hpp"
#include "report/figure_columns.hpp"
#include "report/quantities.hpp"
#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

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
    return "not compared";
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

// "drag/rdc/block=64" gives {"drag block=64", "rdc"}. A long row name can wrap at its spaces.
std::pair<std::string, std::string> row_and_boundary(std::string name) {
  const auto start = std::min(name.find('/'), name.size());
  const auto length = name.find('/', start + 1) - start;
  const auto boundary = name.substr(start, length).erase(0, 1);
  std::ranges::replace(name.erase(start, length), '/', ' ');
  return {name, boundary};
}

std::string summary_cell(const Variant& variant) {
  if (variant.is_empty_kernel() || !variant.ratio) {
    return variant.is_empty_kernel() ? "EMPTY" : "-";
  }
  if (variant.is(Verdict::same) || variant.is(Verdict::undecided)) {
    return variant.is(Verdict::same) ? "same" : "?";
  }
  return format_times(variant.ratio->value);
}

Paragraph summary_key(const Table& table, const std::string& baseline) {
  auto text = fmt::format("Each figure is a time divided by that of {} in the same row.", baseline);
  for (const auto& [mark, meaning] :
       {std::pair("base", "base marks the row's baseline."),
        {"same", "same means that no difference was found."},
        {"?", "? means that the timings are too noisy to decide."},
        {"EMPTY", "EMPTY means that the compiler removed the work."},
        {"-", "A dash means that the variant or its baseline has no time to compare."}}) {
    const auto has_mark = [&, sought = mark](const Cells& row) {
      return std::ranges::count(row, sought) > 0;
    };
    text += std::ranges::any_of(table.rows, has_mark) ? fmt::format(" {}", meaning) : "";
  }
  return {text};
}

Document summary_of_target(const RunResult& rows) {
  Table table{{{"workload", Align::left}}};
  std::set<std::string> baselines;
  std::map<std::pair<std::string, std::string>, std::string> cells;
  for (const auto& variant : rows.variants) {
    const auto place = row_and_boundary(variant.name);
    const auto baseline = row_and_boundary(variant.baseline);
    // A ratio to another row is the effect of an axis, and not of a boundary.
    const bool crosses_boundary = place.first == baseline.first && place != baseline;
    if (!variant.is_sound()) {
      cells[place] = verdict_cell(variant, rows);
    } else if (crosses_boundary) {
      cells[place] = summary_cell(variant);
    }
    if (crosses_boundary) {
      baselines.insert(baseline.second);
      cells.emplace(baseline, "base");
    }
  }
  std::vector<std::string> names;
  std::set<std::string> shown; // a column with nothing but the one baseline would say nothing
  for (const auto& [place, cell] : cells) {
    if (cell != "base" || baselines.size() > 1) {
      shown.insert(place.second);
    }
  }
  for (const auto& variant : rows.variants) {
    const auto place = row_and_boundary(variant.name);
    if (cells.contains(place) && std::ranges::count(names, place.first) == 0) {
      names.push_back(place.first);
    }
    if (shown.erase(place.second) > 0) {
      table.columns.push_back({place.second});
    }
  }
  if (names.size() < 2) {
    return {};
  }
  for (const auto& name : names) {
    auto& row = table.rows.emplace_back(Cells{name});
    for (const auto& column : std::span(table.columns).subspan(1)) {
      row.push_back(cells[{name, column.title}]);
    }
  }
  // With their whole names, only eight boundaries are sure to fit a terminal.
  if (table.columns.size() > 9) {
    for (auto& [title, align] : table.columns) {
      title = title == "forceinline" ? "force" : title.substr(0, 8);
    }
  }
  const auto baseline = baselines.size() == 1 ? *baselines.begin() : "the baseline";
  return {Heading{fmt::format("Summary: {}time against {}", rows.is_all_on_cpu() ? "CPU " : "",
                              baseline)},
          table, summary_key(table, baseline)};
}

} // namespace

// A run times one target: the GPU where there is one, and otherwise the CPU.
Document summary_table(const RunResult& result) {
  const auto parts = by_target(result);
  const auto timed = std::ranges::find_if(parts, &RunResult::is_timed);
  return timed != parts.end() ? summary_of_target(*timed) : Document();
}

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
