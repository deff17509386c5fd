#include "experiment/causes/document.hpp"
#include "experiment/cluster/document.hpp"
#include "experiment/document.hpp"
#include "experiment/findings.hpp"
#include "experiment/sass_views.hpp"
#include "experiment/tables.hpp"
#include "report/counter_table.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace callcost {
namespace {

using Variants = std::vector<const Variant*>;

// A chart takes a tenth of a second to draw, and a sweep can have hundreds of groups.
constexpr std::size_t most_charted_groups = 32;

void add_overview(Document& document, const RunResult& rows) {
  SpreadPlot plot{"time against the baseline"};
  bool has_several = false;
  for (const auto& cost : boundary_costs(rows)) {
    auto& row = plot.rows.emplace_back(SpreadPlot::Row{
        .label = cost.boundary, .note = format_times(cost.median), .median = cost.median});
    for (const auto* variant : cost.cases) {
      row.values.push_back(variant->ratio->value);
    }
    has_several |= cost.cases.size() > 1;
  }
  if (has_several) {
    const auto caption = "Each circle is one workload, built and launched one way. The bar and the "
                         "number are the median." +
                         keep_first(plot.rows);
    const bool is_on_cpu = rows.is_all_on_cpu();
    document.emplace_back(
        Chart{is_on_cpu ? "boundaries/cpu" : "boundaries/cuda",
              fmt::format("What each call boundary costs on the {}", is_on_cpu ? "CPU" : "GPU"),
              caption, plot});
  }
}

// One chart for each baseline, so that all its bars are ratios to the same thing.
Document ratio_charts(const Variants& variants) {
  constexpr std::size_t most_baselines = 3;
  Document charts;
  for (const auto* baseline : variants) {
    if (!baseline->timing || baseline->is_empty_kernel() || charts.size() == most_baselines) {
      continue;
    }
    RatioPlot plot{fmt::format("time against {}, {}", label_of(*baseline),
                               format_time(baseline->timing->time_ns)),
                   baseline->timing->noise_floor};
    for (const auto* variant : variants) {
      if (variant == baseline) {
        plot.rows.push_back(baseline_row(label_of(*variant)));
      } else if (variant->ratio && variant->ratio->to == baseline->name) {
        plot.rows.push_back(ratio_row(label_of(*variant), *variant->ratio));
      }
    }
    if (const bool is_on_cpu = baseline->target == VariantTarget::cpu; plot.rows.size() > 1) {
      charts.emplace_back(
          ratio_chart((is_on_cpu ? "cpu-ratios/" : "ratios/") +
                          (baseline->name == baseline->baseline ? baseline->group : baseline->name),
                      fmt::format("{}: each variant's {}time against {}", baseline->group,
                                  is_on_cpu ? "CPU " : "", label_of(*baseline)),
                      plot));
    }
  }
  return charts;
}

void add_registers(Document& document, const GroupSummary& group, const Variants& variants) {
  std::vector<OccupancyPoint> occupancy_points;
  for (const auto* variant : variants) {
    occupancy_points.push_back({label_of(*variant), &variant->kernel, variant->occupancy,
                                registers_before_link(variant->kernel)});
  }
  if (occupancy_points.size() > 1) {
    add_occupancy_curve(document, "registers/" + group.name, occupancy_points);
  }
}

void add_section(Document& document, const RunResult& result, const GroupSummary& group,
                 bool has_charts) {
  const auto variants = variants_of(result, group);
  const auto heading = std::ssize(document);
  add_group(document, result, group);
  if (has_charts) {
    const auto charts = ratio_charts(variants);
    document.insert(document.begin() + heading + 1, charts.begin(), charts.end());
    add_registers(document, group, variants);
    add_cause_chart(document, group, variants);
  }
  add_counters(document, variants);
  add_remedies(document, variants);
  if (!group.excerpts.empty()) {
    document.emplace_back(Heading{"Source and SASS, side by side", Heading::Rank::folded});
    document.emplace_back(code_view(group.excerpts));
  }
}

Document sections_of(const RunResult& result) {
  std::size_t groups = 0;
  return by_shard(result, [&](const RunResult& part) {
    Document sections;
    for (const auto& rows : by_target(part)) {
      if (!sections.empty()) {
        sections.emplace_back(Heading{"On the CPU"});
      }
      sections.emplace_back(Paragraph{opening_of(rows, false)});
      for (const auto& group : rows.groups) {
        if (groups == most_charted_groups) {
          sections.emplace_back(Paragraph{fmt::format(
              "Only the first {} groups have charts. --only makes a smaller result.", groups)});
        }
        add_section(sections, rows, group, groups++ < most_charted_groups);
      }
    }
    return sections;
  });
}

Facts environment_of(const RunResult& result) {
  auto facts = result.device ? facts_of(*result.device) : Facts{};
  std::set<std::string> named;
  for (const auto& variant : result.variants) {
    if (!result.device && variant.device && named.insert(variant.device->uuid).second) {
      const auto own = facts_of(*variant.device);
      facts.emplace_back("GPU", fmt::format("{}; driver {}; {}", own[0].second, own[1].second,
                                            variant.device->uuid));
    }
  }
  if (!facts.empty()) {
    facts.emplace_back("L2 cache", result.cold_l2 ? "evicted before each launch" : "left warm");
  }
  if (!result.is_all_on_cpu()) {
    facts.insert(facts.end(), {{"CUDA toolkit", result.toolkit}, {"Architecture", result.arch}});
  }
  // Shards may have had different processors.
  for (const auto& variant : result.variants) {
    if (const auto& cpu = variant.processor;
        cpu && named.insert(cpu->name + cpu->compiler).second) {
      facts.insert(facts.end(), {{"Processor", cpu->name}, {"Host compiler", cpu->compiler}});
    }
  }
  facts.insert(facts.end(), {{"Experiment", result.experiment}});
  return facts;
}

std::string experiment_name(const std::filesystem::path& file) {
  const bool is_folder = file.filename() == "experiment.toml" && file.has_parent_path();
  return is_folder ? file.parent_path().filename() : file.stem();
}

} // namespace

Page run_page(const RunResult& result) {
  auto [answer, details] = findings_of(result);
  Page page{.title = "What the call costs: " + experiment_name(result.experiment),
            .subtitle = opening_of(result, false),
            .answer = answer,
            .environment = environment_of(result)};
  auto& body = page.body;
  for (const auto& rows : by_target(result)) {
    add_overview(body, rows);
  }
  std::ranges::copy(summary_table(result), std::back_inserter(body));
  std::ranges::copy(result.warnings, std::back_inserter(details));
  if (!details.empty()) {
    body.insert(body.end(), {Heading{"Details"}, List{details}});
  }
  auto sections = sections_of(result);
  if (const auto* opening = std::get_if<Paragraph>(&sections.front())) {
    page.subtitle = opening->text;
    sections.erase(sections.begin());
  }
  std::ranges::move(sections, std::back_inserter(body));
  body.insert(body.end(), {Heading{"How to read the tables"}, legend_of(result)});
  if (std::ranges::any_of(result.variants, [](const Variant& v) { return v.cause.has_value(); })) {
    body.emplace_back(cause_legend());
  }
  if (has_counters(result)) {
    body.emplace_back(counter_legend());
  }
  page.date = result.date;
  return page;
}

} // namespace callcost
