#include "experiment/calibration/document.hpp"

#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

namespace callcost {

Document calibration_document(const Calibration& calibration, bool is_recorded) {
  Table table{{{"kernel"}, {"added slowdown"}, {"measured"}, {"reported as different"}, {"rate"}}};
  List findings;
  for (const auto& length : calibration.lengths) {
    const auto time = format_time(length.time_ns);
    const auto add_row = [&](const std::string& planted, const std::string& measured, int called) {
      table.rows.push_back({time, planted, measured, fmt::format("{} of {}", called, length.trials),
                            fmt::format("{:.1f}%", 100.0 * called / length.trials)});
    };
    add_row("none", "", length.false_alarms);
    for (const auto& planted : length.planted) {
      add_row(fmt::format("{:.2f}%", 100 * planted.intended),
              fmt::format("{:.3f}%", 100 * planted.measured), planted.found);
    }
    findings.items.push_back(fmt::format(
        "With a kernel of {}, identical code was reported as different in {} of {} trials, and {}. "
        "Measuring a variant took {:.2f} s on average, and no variant's timed launches took over "
        "{:.3f} s.",
        time, length.false_alarms, length.trials,
        length.resolution
            ? fmt::format("a slowdown of {:.2g}% was detected in at least 95% of trials",
                          100 * *length.resolution)
            : "no added slowdown was detected in 95% of trials",
        length.seconds_per_variant, length.most_timed_seconds));
  }
  if (calibration.interrupted) {
    findings.items.emplace_back("The calibration was interrupted.");
  }
  findings.items.insert(findings.items.end(), calibration.warnings.begin(),
                        calibration.warnings.end());
  return {Paragraph{format_setting(calibration.device, calibration.toolkit, calibration.cold_l2,
                                   is_recorded ? calibration.date : "")},
          table, Heading{"Findings"}, findings};
}

Page calibration_page(const Calibration& calibration) {
  auto page = page_from_text("How small a difference this GPU can detect",
                             calibration_document(calibration, false));
  LinePlot plot{time_axis("time of the kernel"), {"slowdown", true}, {{"smallest detected"}}};
  for (const double percent : {0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0}) {
    plot.y.ticks.push_back({percent, fmt::format("{:g}%", percent)});
  }
  auto& points = plot.lines[0].points;
  for (const auto& length : calibration.lengths) {
    if (length.resolution) {
      points.push_back({length.time_ns, 100 * *length.resolution});
    }
  }
  page.body.insert(page.body.begin(), Heading{"Trials"});
  if (points.size() > 1) {
    page.body.insert(
        page.body.begin(),
        Chart{"resolution", "The smallest added slowdown that was detected in 95% of trials",
              "Only a few sizes were tried, so a smaller slowdown may be detectable too.", plot});
  }
  page.environment = facts_of(calibration.device);
  page.environment.insert(page.environment.end(), {{"CUDA toolkit", calibration.toolkit}});
  page.date = calibration.date;
  return page;
}

} // namespace callcost
