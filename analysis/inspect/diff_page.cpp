#include "inspect/diff_document.hpp"
#include "inspect/gate_document.hpp"
#include "report/kernel_cells.hpp"
#include "report/page/parts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

Table table_of_all(const DiffReport& report) {
  std::vector<const Pair*> pairs;
  pairs.reserve(report.diff.pairs.size());
  for (const auto& pair : report.diff.pairs) {
    pairs.push_back(&pair);
  }
  auto table = change_table(pairs, ShortNames(names_in(report.diff), ShortNames::whole));
  table.columns.insert(table.columns.begin() + 2, {"status", Align::left});
  table.columns.insert(table.columns.end(), {{"code", Align::left}, {"gate", Align::left}});
  const BreachIndex breaches(report.gate);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const auto& pair = *pairs[index];
    auto& row = table.rows[index];
    row.insert(row.begin() + 2, status_word(pair.status));
    row.insert(row.end(), {code_change(pair), breaches.field(pair.after)});
  }
  drop_unknown_columns(table);
  return without_empty_columns(std::move(table));
}

} // namespace

Page diff_page(const DiffReport& report) {
  const auto& diff = report.diff;
  Page page{"What changed in the kernels",
            fmt::format("From {} to {}.", diff.before.origin, diff.after.origin)};
  if (report.gate != nullptr) {
    page.answer.push_back(gate_summary(*report.gate));
  }
  page.answer.push_back(count_changes(diff));
  const ShortNames names(names_in(diff));
  std::vector<OccupancyPoint> occupancy_points;
  for (const auto& pair : diff.pairs) {
    if (pair.status != Pair::Status::changed) {
      continue;
    }
    const auto& after = *pair.after;
    if (occupancy_points.empty()) {
      page.answer.push_back(
          fmt::format("The first change, with the worst listed first, is in {}: {}.",
                      names(after.title()), describe_change(pair)));
    }
    occupancy_points.push_back(
        {after.title(), &after.kernel, after.occupancy, pair.before->kernel.resources.registers});
  }
  auto& body = page.body;
  body.emplace_back(Heading{"Kernels"});
  body.emplace_back(table_of_all(report));
  body.emplace_back(Paragraph{"Sizes are in bytes, and spills are stores/loads. Occupancy is "
                              "theoretical. A column sorts by its new figures."});
  add_notice_changes(body, report);
  add_occupancy_curve(body, "registers", occupancy_points, {"old", "new"});
  if (report.gate != nullptr) {
    add_gate(body, *report.gate, 0, names);
  }
  return page;
}

} // namespace callcost
