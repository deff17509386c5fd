#include "experiment/causes/page.hpp"

#include "experiment/causes/document.hpp"
#include "experiment/findings.hpp"
#include "report/kernel_cells.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

namespace callcost {
namespace {

Cells remedy_row(const Variant& variant, const Remedy& remedy) {
  Cells row{label_of(variant), remedy.name, figure_cell(remedy.kernel.resources.registers, "")};
  add_time_cells(remedy.timing, remedy.ratio, row);
  if (!remedy.is_sound()) {
    row.back() = remedy.status == Status::wrong ? "WRONG" : "FAILED";
  }
  row.push_back(remedy.advice + (remedy.reason ? " Not timed: " + *remedy.reason : ""));
  return row;
}

} // namespace

void add_cause_chart(Document& document, const GroupSummary& group,
                     const std::vector<const Variant*>& variants) {
  StackPlot plot{"share of the extra time, %", {"occupancy", "call", "codegen", "unexplained"}};
  const auto percent = [](std::optional<double> share) {
    return share ? std::optional(100 * *share) : std::nullopt;
  };
  for (const auto* variant : variants) {
    if (const auto& cause = variant->cause; cause && variant->ratio) {
      plot.rows.push_back({label_of(*variant),
                           format_ratio(*variant->ratio) + "x",
                           {percent(cause->occupancy), percent(cause->call),
                            percent(cause->codegen), percent(cause->unexplained)}});
    }
  }
  if (!plot.rows.empty()) {
    const auto caption = "Each share is measured by a control, a build that changes one thing. The "
                         "shares add up to 100%, and a bar left of zero is negative." +
                         keep_first(plot.rows);
    document.emplace_back(Chart{"causes/" + group.name, "Why they are slower", caption, plot});
  }
}

void add_remedies(Document& document, const std::vector<const Variant*>& variants) {
  auto best = cause_table();
  best.columns.insert(best.columns.end(), {{"best change", Align::left}, {"time after"}});
  Table all{{{"variant", Align::left},
             {"remedy", Align::left},
             {"regs"},
             {"time"},
             {"ratio"},
             {"95%"},
             {"verdict", Align::left},
             {"change", Align::left}}};
  for (const auto* variant : variants) {
    if (!variant->cause || !variant->ratio) {
      continue;
    }
    auto& row = best.rows.emplace_back(cause_row(*variant));
    row.front() = label_of(*variant);
    const auto* cure = variant->best_remedy();
    row.insert(row.end(),
               {best_advice(*variant), cure != nullptr ? format_ratio(*cure->ratio) + "x" : ""});
    for (const auto& remedy : variant->remedies) {
      all.rows.push_back(remedy_row(*variant, remedy));
    }
  }
  if (!best.rows.empty()) {
    document.insert(document.end(),
                    {Heading{"What helps", Heading::Rank::minor}, best,
                     Paragraph{"ratio is against the baseline. time after is the variant's time "
                               "with the change, divided by its time without."}});
  }
  if (!all.rows.empty()) {
    document.insert(document.end(),
                    {Heading{"Every change that was tried, against the unchanged variant",
                             Heading::Rank::folded},
                     all});
  }
}

} // namespace callcost
