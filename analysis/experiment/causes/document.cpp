#include "experiment/causes/document.hpp"

#include "experiment/findings.hpp"
#include "report/counter_table.hpp"
#include "report/kernel_cells.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

std::string percent(std::optional<double> fraction) {
  return fraction ? fmt::format("{}%", std::lround(100 * *fraction)) : "?";
}

std::string outcome_of(const Remedy& remedy) {
  if (!remedy.ratio) {
    return remedy.name + (remedy.status == Status::wrong ? " wrong"
                          : remedy.is_sound()            ? " untimed"
                                                         : " failed");
  }
  return fmt::format("{} {:.{}f}{}", remedy.name, remedy.ratio->value,
                     remedy.ratio->value < 0.1 || std::abs(remedy.ratio->value - 1) < 0.01 ? 3 : 2,
                     remedy.is(Verdict::slower)      ? " (worse)"
                     : remedy.is(Verdict::undecided) ? " (undecided)"
                                                     : "");
}

std::string best_advice(const Variant& variant) {
  const bool is_timed = !variant.remedies.empty() && variant.remedies[0].ratio;
  return variant.best_remedy() != nullptr ? variant.best_remedy()->advice
         : is_timed                       ? "None of the changes tried is measurably faster."
                                          : "No change could be timed.";
}

std::string remedies_of(const Variant& variant) {
  auto text = fmt::format("{}: {}", variant.name, best_advice(variant));
  for (const auto& remedy : variant.remedies) {
    text += (&remedy == variant.remedies.data() ? " Tried: " : ", ") + outcome_of(remedy);
  }
  return text;
}

// Most callees take nothing by reference, so that share is shown only where some variant has it.
std::vector<ShareSpec> shown_shares(const std::vector<const Variant*>& variants) {
  std::vector<ShareSpec> shown(share_table.begin(), share_table.end());
  if (std::ranges::none_of(variants, [](const Variant* variant) {
        return variant->cause && variant->cause->by_reference.value_or(0) != 0;
      })) {
    std::erase_if(shown, [](const ShareSpec& each) { return each.share == &Cause::by_reference; });
  }
  return shown;
}

Table cause_table(const std::vector<ShareSpec>& shares) {
  Table table{{{"variant", Align::left}, {"ratio"}}};
  for (const auto& each : shares) {
    table.columns.push_back({each.name});
  }
  table.columns.insert(table.columns.end(), {{"unexplained"}, {"margin"}});
  return table;
}

// The variant must have a cause and a ratio.
Cells cause_row(const Variant& variant, const std::vector<ShareSpec>& shares) {
  const auto& cause = *variant.cause;
  Cells row{variant.name, format_ratio(*variant.ratio)};
  for (const auto& each : shares) {
    row.push_back(percent(cause.*each.share));
  }
  row.push_back(percent(cause.unexplained));
  row.push_back(cause.margin ? "±" + percent(std::ceil(100 * *cause.margin) / 100) : "?");
  return row;
}

Cells remedy_row(const Variant& variant, const Remedy& remedy) {
  Cells row{label_of(variant), remedy.name, figure_cell(remedy.kernel.resources.registers, "")};
  add_time_cells(remedy.timing, remedy.ratio, row);
  if (!remedy.is_sound()) {
    row.back() = remedy.status == Status::wrong ? "WRONG" : "FAILED";
  }
  row.push_back(remedy.advice + (remedy.reason ? " Not timed: " + *remedy.reason : ""));
  return row;
}

std::vector<CountedRow> counted_rows(const std::vector<const Variant*>& variants,
                                     std::string (*label)(const Variant&)) {
  std::vector<CountedRow> rows;
  for (const auto* variant : variants) {
    if (!variant->counters) {
      continue;
    }
    const auto baseline = std::ranges::find(variants, variant->baseline, &Variant::name);
    const bool is_compared = variant->cause && baseline != variants.end();
    rows.push_back(
        {label(*variant), *variant->counters, is_compared ? (*baseline)->counters : std::nullopt});
  }
  return rows;
}

} // namespace

Paragraph cause_legend() {
  return {
      "Each share of the extra time is measured by a control, a build that changes one thing. For "
      "occupancy, the baseline's code runs with as few warps as the variant. For codegen, the "
      "callee is inlined but hidden from the optimiser, and built with the variant's flags. For "
      "by_reference, which is shown where it is not 0, the caller's variables that are passed by "
      "address also move to local memory. For call, that build also calls a function that has the "
      "real one's frame, and does no work. "
      "A share is negative if its control ran faster, and unexplained is negative if the controls "
      "together cost more than the variant. margin is the widest 95% interval of a share, and ? "
      "means that no control could measure it. The launch geometry has no share of its own."};
}

void add_explanations(Document& document, const RunResult& result) {
  std::vector<const Variant*> variants;
  std::ranges::transform(result.variants, std::back_inserter(variants),
                         [](const Variant& variant) { return &variant; });
  const auto shares = shown_shares(variants);
  auto causes = cause_table(shares);
  List remedies;
  for (const auto& variant : result.variants) {
    if (variant.cause && variant.ratio) {
      causes.rows.push_back(cause_row(variant, shares));
      remedies.items.push_back(remedies_of(variant));
    }
  }
  if (causes.rows.empty()) {
    return;
  }
  document.emplace_back(Heading{"Why: where each slower variant's extra time comes from"});
  document.emplace_back(causes);
  document.emplace_back(cause_legend());
  if (const auto rows = counted_rows(variants, [](const Variant& v) { return v.name; });
      !rows.empty()) {
    document.emplace_back(Heading{"What the GPU counted in each of them, and in its baseline"});
    add_counter_table(document, "variant", rows);
    if (has_counters(result)) {
      document.emplace_back(counter_legend());
    }
  }
  document.emplace_back(Heading{
      "What helps: the best change, then the time with each change divided by the time without"});
  document.emplace_back(remedies);
}

void add_cause_chart(Document& document, const GroupSummary& group,
                     const std::vector<const Variant*>& variants) {
  const auto shares = shown_shares(variants);
  StackPlot plot{"share of the extra time, %"};
  std::ranges::transform(shares, std::back_inserter(plot.parts), &ShareSpec::name);
  // The palette's grey, which no measured share should have.
  constexpr std::ptrdiff_t unexplained_place = 3;
  plot.parts.insert(plot.parts.begin() + unexplained_place, "unexplained");
  for (const auto* variant : variants) {
    if (const auto& cause = variant->cause; cause && variant->ratio) {
      std::vector<std::optional<double>> values;
      for (const auto& each : shares) {
        const auto& share = (*cause).*each.share;
        values.push_back(share ? std::optional(100 * *share) : std::nullopt);
      }
      values.insert(values.begin() + unexplained_place, 100 * cause->unexplained);
      plot.rows.push_back({label_of(*variant), format_ratio(*variant->ratio) + "x", values});
    }
  }
  if (!plot.rows.empty()) {
    const auto caption = "Each share is measured by a control, a build that changes one thing. The "
                         "shares add up to 100%, and a bar left of zero is negative." +
                         keep_first(plot.rows);
    document.emplace_back(Chart{"causes/" + group.name, "Why they are slower", caption, plot});
  }
}

bool has_counters(const RunResult& result) {
  return any_row(result, [](const Variant& variant) {
    return variant.counters && variant.counters->values != Counters().values;
  });
}

void add_counters(Document& document, const std::vector<const Variant*>& variants) {
  if (const auto rows = counted_rows(variants, label_of); !rows.empty()) {
    document.emplace_back(Heading{"What the GPU counted", Heading::Rank::minor});
    add_counter_table(document, "variant", rows);
  }
}

void add_remedies(Document& document, const std::vector<const Variant*>& variants) {
  const auto shares = shown_shares(variants);
  auto best = cause_table(shares);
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
    auto& row = best.rows.emplace_back(cause_row(*variant, shares));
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
