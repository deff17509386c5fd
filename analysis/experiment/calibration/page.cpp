#include "experiment/calibration/document.hpp"
#include "report/page/parts.hpp"

#include <fmt/core.h>

namespace callcost {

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
