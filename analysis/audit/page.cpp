#include "audit/builds/kinds.hpp"
#include "audit/document.hpp"
#include "metrics/selection.hpp"
#include "report/figure_columns.hpp"
#include "report/kernel_cells.hpp"
#include "report/page/kernel_tables.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

constexpr std::size_t most_occupancy_curves = 3;

std::vector<std::string> audit_answer(const Audit& audit) {
  if (audit.against) {
    return {audit_comparison(audit)};
  }
  std::vector<std::string> sentences;
  if (audit.agrees_with_binary == false) {
    sentences.emplace_back("The rebuilt project does not agree with your binary, so what follows "
                           "may not hold for it.");
  }
  const auto best = std::ranges::find(audit.advice, true, &Advice::recommended);
  if (best == audit.advice.end()) {
    sentences.push_back(no_better_build(audit));
  } else {
    const auto* kind = kind_of(AuditedBuild{best->build});
    sentences.push_back(fmt::format("Try the {} build first. {}{}", best->build,
                                    kind != nullptr ? fmt::format("It {}. ", kind->about) : "",
                                    best->summary));
  }
  if (!audit.builds[0].timing) {
    sentences.emplace_back(
        "Nothing was timed, so this rests on the machine code alone, which can mislead.");
  }
  return sentences;
}

void add_ratios(Document& document, const Audit& audit) {
  const auto& baseline = audit.builds[0];
  if (!baseline.timing) {
    return;
  }
  RatioPlot plot{
      fmt::format("time against {}, {}", baseline.name, format_time(baseline.timing->time_ns)),
      baseline.timing->noise_floor,
      {baseline_row(baseline.name)}};
  for (const auto& build : audit.builds) {
    if (build.ratio && &build != &baseline) {
      plot.rows.push_back(ratio_row(build.name, *build.ratio));
    }
  }
  if (plot.rows.size() > 1) {
    document.emplace_back(ratio_chart("ratios", "The time of all kernels, in each build", plot));
  }
}

void add_all_kernels(Document& document, const Audit& audit) {
  constexpr auto text = Align::left;
  std::vector<const Kernel*> all;
  for (const auto& build : audit.builds) {
    for (const auto& row : build.kernels) {
      all.push_back(&row.kernel);
    }
  }
  const FigureColumns figures(all, FigureColumns::Style::full);
  Table table{{{"kernel", text}, {"build", text}}};
  figures.add_headings(table);
  table.columns.insert(table.columns.end(), {{"occupancy"},
                                             {"regs set by", text},
                                             {"code", text},
                                             {"launches"},
                                             {"time"},
                                             {"ratio"},
                                             {"95%"},
                                             {"verdict", text},
                                             {"timed by", text},
                                             {"memory", text}});
  std::vector<ListedKernel> kernels;
  Document occupancy_curves;
  List remarks;
  const ShortNames names(names_in(audit));
  const ShortNames whole(names_in(audit), ShortNames::whole);
  for (const auto& [name, rows] : kernels_by_importance(audit)) {
    for (const auto& remark : replay_remarks(rows)) {
      remarks.items.push_back(names(name) + ": " + remark);
    }
    std::vector<OccupancyPoint> occupancy_points;
    for (const auto& [build, row] : rows) {
      auto& cells = table.rows.emplace_back(Cells{whole(name), build->name});
      figures.add_cells(row->kernel, cells);
      cells.insert(cells.end(), {occupancy_cell(row->occupancy), register_setter_cell(row->kernel),
                                 change_word(row->code_change), figure_cell(row->launches, "")});
      add_time_cells(row->timing, row->ratio, cells);
      cells.insert(cells.end(), {timed_by_word(row->timed_by), memory_word(*row)});
      kernels.push_back({whole(name), build->name, &row->kernel});
      occupancy_points.push_back(
          {build->name, &row->kernel, row->occupancy, registers_before_link(row->kernel)});
    }
    if (const auto drawn = occupancy_curves.size(); drawn < most_occupancy_curves) {
      add_occupancy_curve(occupancy_curves,
                          "registers/" + (names.has_namesake(name)
                                              ? whole(name)
                                              : std::string(without_signature(name))),
                          occupancy_points);
      if (occupancy_curves.size() > drawn) {
        std::get<Chart>(occupancy_curves.back()).title += ": " + names(name);
      }
    }
  }
  document.insert(document.end(), {Heading{"Kernels"}, Paragraph{kernel_legend(audit)}});
  document.emplace_back(without_empty_columns(std::move(table)));
  if (!remarks.items.empty()) {
    document.emplace_back(remarks);
  }
  document.insert(document.end(), occupancy_curves.begin(), occupancy_curves.end());
  add_code_tables(document, kernels, "build");
}

} // namespace

void add_setting(const Audit& audit, Page& page) {
  page.environment = audit.device ? facts_of(*audit.device) : Facts{{"GPU", "none was used"}};
  page.environment.insert(page.environment.end(),
                          {{"CUDA toolkit", audit.toolkit}, {"Architecture", audit.arch}});
  page.date = audit.date;
}

Page audit_page(const Audit& audit) {
  Page page{"What the calls cost in " + audit.target, audit_opening(audit, false),
            audit_answer(audit)};
  auto& body = page.body;
  body.emplace_back(Heading{"Builds"});
  add_ratios(body, audit);
  add_builds(audit, body);
  if (!audit.warnings.empty()) {
    body.emplace_back(List{audit.warnings});
  }
  if (!audit.against) {
    add_advice(audit, body);
  }
  add_explanations(audit, true, body);
  add_notices(audit, true, body);
  add_all_kernels(body, audit);
  add_setting(audit, page);
  return page;
}

} // namespace callcost
