#include "host/document.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

using Boundaries = std::vector<const HostBoundary*>;

double empty_call_ns(const HostBoundary* row) { return row->empty_call->timing.time_ns; }

std::vector<std::string> host_answer(const HostResult& result, const Boundaries& measured) {
  if (measured.empty()) {
    return {"No boundary could be measured."};
  }
  const auto [least, most] = std::ranges::minmax(measured, {}, empty_call_ns);
  std::vector sentences{fmt::format(
      "An empty call costs {} with {}{}.", format_brief_time(empty_call_ns(least)), least->name,
      least == most ? ""
                    : fmt::format(", and up to {} with {}", format_brief_time(empty_call_ns(most)),
                                  most->name))};
  if (const auto* first = std::ranges::max(measured, {}, &HostBoundary::first_call_ns);
      first->first_call_ns) {
    sentences.push_back(fmt::format("{} has the slowest first call, which takes {}.", first->name,
                                    format_brief_time(first->first_call_ns)));
  }
  if (const auto* last = std::ranges::max(measured, {}, &HostBoundary::break_even_size);
      last->break_even_size) {
    sentences.push_back(fmt::format(
        "More work in each call hides that cost. When a call sums {} doubles or more, {} of the {} "
        "ways of calling take under 10% longer than a direct C++ call.",
        format_count(*last->break_even_size),
        std::ranges::count_if(measured, [](const auto* row) { return row->break_even_size > 0U; }),
        measured.size()));
  }
  if (const auto missing =
          std::ranges::count(result.boundaries, Status::unavailable, &HostBoundary::status);
      missing > 0) {
    sentences.push_back(
        fmt::format("{} of the {} rows cannot be measured on this machine. The reasons are below.",
                    missing, result.boundaries.size()));
  }
  return sentences;
}

Chart size_chart(const Boundaries& measured) {
  LinePlot plot{decades("doubles summed in one call",
                        [](double size) {
                          return size < 1e3   ? fmt::format("{:g}", size)
                                 : size < 1e6 ? fmt::format("{:g}k", size / 1e3)
                                              : fmt::format("{:g}M", size / 1e6);
                        }),
                time_axis("time of one call")};
  for (const auto* row : measured) {
    auto& line = plot.lines.emplace_back(LinePlot::Line{row->name});
    for (const auto& point : row->sweep) {
      line.points.push_back({static_cast<double>(point.size), point.timing.time_ns});
    }
  }
  // The lines are sorted so that the legend has the order in which they begin.
  std::erase_if(plot.lines, [](const auto& line) { return line.points.empty(); });
  std::ranges::stable_sort(plot.lines, std::greater(),
                           [](const auto& line) { return line.points[0][1]; });
  return {"sizes", "The cost of a call against the size of its array",
          "Both axes are logarithmic. Where a line is flat, the call itself takes all the time. "
          "Where it rises, summing or copying the array does.",
          plot};
}

} // namespace

Page host_page(const HostResult& result) {
  auto page = page_from_text("What a call costs on the host", host_document(result, false));
  Boundaries measured;
  for (const auto& row : result.boundaries) {
    if (row.empty_call) {
      measured.push_back(&row);
    }
  }
  page.answer = troubles_of(result.boundaries, result.interrupted);
  std::ranges::move(host_answer(result, measured), std::back_inserter(page.answer));
  page.body.insert(page.body.begin(), Heading{"Costs"});
  if (std::ranges::any_of(measured, [](const auto* row) { return !row->sweep.empty(); })) {
    page.body.insert(page.body.begin(), size_chart(measured));
  }
  page.environment = {{"Processor", result.machine.processor},
                      {"Cores", std::to_string(result.machine.cores)}};
  page.date = result.date;
  return page;
}

} // namespace callcost
