#include "inspect/diff_document.hpp"
#include "inspect/gate_document.hpp"
#include "report/kernel_cells.hpp"
#include "report/page/parts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

Table change_table(const Comparison& comparison) {
  Table table{change_columns()};
  table.columns.insert(table.columns.begin() + 2, {"status", Align::left});
  table.columns.insert(table.columns.end(), {{"code", Align::left}, {"gate", Align::left}});
  const ShortNames names(names_in(comparison.diff), ShortNames::whole);
  const BreachIndex breaches(comparison.gate);
  for (const auto& pair : comparison.diff.pairs) {
    auto& row = table.rows.emplace_back(change_row(pair, names));
    row.insert(row.begin() + 2, status_word(pair.status));
    row.insert(row.end(), {code_change(pair), breaches.field(pair.after)});
  }
  drop_unknown_columns(table);
  return without_empty_columns(std::move(table));
}

} // namespace

Page comparison_page(const Comparison& comparison) {
  const auto& diff = comparison.diff;
  Page page{"What changed in the kernels",
            fmt::format("From {} to {}.", diff.before.origin, diff.after.origin)};
  if (comparison.gate != nullptr) {
    page.answer.push_back(gate_summary(*comparison.gate));
  }
  page.answer.push_back(count_changes(diff));
  const ShortNames names(names_in(diff));
  std::vector<Climber> climbers;
  for (const auto& pair : diff.pairs) {
    if (pair.status != Pair::Status::changed) {
      continue;
    }
    const auto& after = *pair.after;
    if (climbers.empty()) {
      page.answer.push_back(
          fmt::format("The list opens with {}: {}.", names(after.title()), describe_change(pair)));
    }
    climbers.push_back(
        {after.title(), &after.kernel, after.occupancy, pair.before->kernel.resources.registers});
  }
  auto& body = page.body;
  body.emplace_back(Heading{"Kernels"});
  body.emplace_back(change_table(comparison));
  body.emplace_back(Paragraph{"Sizes are in bytes; spills are stores/loads. Occupancy is "
                              "theoretical. A column sorts by its new figures."});
  add_notice_changes(body, comparison);
  add_staircase(body, "registers", climbers, {"old", "new"});
  if (comparison.gate != nullptr) {
    add_gate(body, *comparison.gate, 0, names);
  }
  return page;
}

} // namespace callcost
