#pragma once

// What the pages of several kinds of result share.

#include "model/job.hpp"
#include "model/kernel.hpp"
#include "model/status.hpp"
#include "report/page/page.hpp"

namespace callcost {

// More rows than this make no picture; the tables have them all.
inline constexpr std::size_t most_chart_rows = 40;

// Cuts a chart's rows down to that number. Returns a sentence that says so, if any were cut.
template <typename Row> std::string keep_first(std::vector<Row>& rows) {
  if (rows.size() <= most_chart_rows) {
    return "";
  }
  auto sentence = " The chart shows the first " + std::to_string(most_chart_rows) + " of " +
                  std::to_string(rows.size()) + ".";
  rows.resize(most_chart_rows);
  return sentence;
}

RatioPlot::Row ratio_row(const std::string& label, const Ratio& ratio);
RatioPlot::Row baseline_row(const std::string& label);
Chart ratio_chart(std::string name, std::string title, RatioPlot plot);

struct OccupancyPoint {
  std::string label;
  const Kernel* kernel = nullptr;
  std::optional<Occupancy> occupancy;
  OptionalCount earlier_registers;
};

// ptxas's count, where a link replaced it.
OptionalCount registers_before_link(const Kernel& kernel);

// One occupancy curve holds for one architecture and block size: those of the first kernel that has
// an occupancy. Adds nothing if none has.
void add_occupancy_curve(Document& document, std::string name,
                         const std::vector<OccupancyPoint>& occupancy_points,
                         OccupancyPlot legend = {"before the link", "final"});

// Logarithmic, with a tick at each power of ten. Those beyond the data are not drawn.
LinePlot::Axis decades(std::string title, std::string (*spell)(double));
LinePlot::Axis time_axis(std::string title);

// What an answer of `host` or `phases` opens with, if anything.
template <typename Row>
std::vector<std::string> troubles_of(const std::vector<Row>& rows, bool is_interrupted) {
  std::vector<std::string> sentences;
  for (const auto& [status, words] :
       {std::pair(Status::wrong, "gave a wrong answer"), std::pair(Status::failed, "failed")}) {
    if (const auto count = std::ranges::count(rows, status, &Row::status); count > 0) {
      sentences.push_back(std::to_string(count) + " of " + std::to_string(rows.size()) + " rows " +
                          words + "; see below.");
    }
  }
  if (is_interrupted) {
    sentences.emplace_back("The measurement was interrupted, so it is not whole.");
  }
  return sentences;
}

Facts facts_of(const Device& device);

// Makes a page of a terminal's document. Its opening paragraph is the subtitle, and the list under
// "Findings" is the answer.
Page page_from_text(std::string title, Document document);

} // namespace callcost
