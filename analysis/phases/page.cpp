#include "phases/document.hpp"
#include "phases/findings.hpp"
#include "report/page/parts.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

Chart phases_chart(const ComparableRows& rows) {
  StackPlot plot{"time of one whole job, ms", {phase_titles.begin(), phase_titles.end()}};
  for (const auto* row : rows) {
    auto& bar =
        plot.rows.emplace_back(StackPlot::Row{row->name, format_time(row->typical->wall_ns)});
    for (const double time_ns : row->typical->phases_ns) {
      bar.values.emplace_back(time_ns / 1e6);
    }
  }
  const auto& first = *rows.front();
  return {
      fmt::format("phases/{}/{}", first.workload, first.name),
      fmt::format("{}: where the time goes on {}", first.workload, first.hardware.value_or("?")),
      "Each bar is a typical run in a fresh process. The number beside it is the time of the whole "
      "job.",
      plot};
}

std::string phases_sentence(const ComparableRows& rows) {
  const auto* fastest =
      std::ranges::min(rows, {}, [](const ApiRow* row) { return row->typical->wall_ns; });
  const auto& [wall_ns, phases_ns] = *fastest->typical;
  const auto* longest = std::ranges::max_element(phases_ns);
  const auto share = [&, whole = wall_ns](std::size_t phase) {
    const double percent = 100 * fastest->typical->phases_ns.at(phase) / whole;
    return percent < 10 ? fmt::format("{:.2g}%", percent) : fmt::format("{:.0f}%", percent);
  };
  const auto phase = static_cast<std::size_t>(longest - phases_ns.data());
  return fmt::format(
      "On {}, the {} job takes {} with {}{}. Its longest phase is {}, with {} of that time{}.",
      fastest->hardware.value_or("?"), fastest->workload, format_time(wall_ns), fastest->name,
      rows.size() > 1 ? fmt::format(", the shortest time of the {} measured", rows.size()) : "",
      phase_titles.at(phase), share(phase),
      phase == kernel_phase ? "" : ", and the kernel takes " + share(kernel_phase));
}

} // namespace

Page phases_page(const PhasesResult& result) {
  auto page = page_from_text("Where a whole job's time goes", phases_document(result, false));
  page.answer = troubles_of(result.apis, result.interrupted);
  const auto groups = comparison_groups(result);
  for (const auto& rows : groups) {
    page.answer.push_back(phases_sentence(rows));
    const auto heading = std::ranges::find_if(page.body, [&](const Block& block) {
      const auto* each = std::get_if<Heading>(&block);
      return each != nullptr && each->text == heading_of(rows);
    });
    page.body.insert(std::ranges::next(heading, 1, page.body.end()), phases_chart(rows));
  }
  if (groups.empty()) {
    page.answer.emplace_back("Nothing could be measured. The reasons are below.");
  }
  page.environment = result.gpu ? facts_of(*result.gpu) : Facts{};
  page.environment.insert(
      page.environment.end(),
      {{"Processor", fmt::format("{} ({} threads)", result.processor, result.threads)},
       {"CUDA toolkit", result.toolkit}});
  page.date = result.date;
  return page;
}

} // namespace callcost
