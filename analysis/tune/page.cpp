#include "report/kernel_cells.hpp"
#include "report/page/parts.hpp"
#include "tune/document.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// One trial that is several times slower would flatten the differences among the good ones.
constexpr double slowest_drawn = 1.25;

struct Quantity {
  const char* title;
  std::optional<double> (*of)(const Audit&, const AuditedBuild&);
};

constexpr Quantity code_size{
    "machine code, KiB", [](const Audit&, const AuditedBuild& build) {
      return build.code_bytes ? std::optional(static_cast<double>(*build.code_bytes) / 1024)
                              : std::nullopt;
    }};
constexpr Quantity compile_time{
    "compile time, s", [](const Audit&, const AuditedBuild& build) { return build.build_seconds; }};
constexpr Quantity kernel_time{"kernel time against as-built", time_ratio_of};

void add_trade_off(const Audit& audit, const char* name, const char* title, const Quantity& x,
                   const Quantity& y, Document& document) {
  // The later groups are drawn over the earlier ones.
  enum Group : std::uint8_t { trial, baseline, winner };
  LinePlot plot{{x.title}, {y.title}, {{"a trial"}, {as_built}, {"recommended"}}, false};
  std::int64_t too_slow = 0;
  for (const auto& build : audit.builds) {
    const auto group = &build == recommended_build(audit) ? winner
                       : build.changes.empty()            ? baseline
                                                          : trial;
    const auto [across, up] = std::pair(x.of(audit, build), y.of(audit, build));
    if (!across || !up || !build.is_usable()) {
      continue;
    }
    if (time_ratio_of(audit, build) > slowest_drawn) {
      ++too_slow;
    } else {
      plot.lines[group].points.push_back({*across, *up});
    }
  }
  std::erase_if(plot.lines, [](const LinePlot::Line& line) { return line.points.empty(); });
  std::string caption =
      "Each mark is a trial that did not go wrong. Lower and further left is better.";
  if (too_slow > 0) {
    caption += fmt::format(" It leaves out {} that took over {} times as long as as-built.",
                           counted(too_slow, "trial"), slowest_drawn);
  }
  if (plot.lines.size() > 1) {
    document.emplace_back(Chart{name, title, caption, plot});
  }
}

} // namespace

Page tune_page(const Audit& audit) {
  Page page{"Tuning " + audit.target, tune_opening(audit, false), {tune_outcome(audit)}};
  auto& body = page.body;
  if (!audit.warnings.empty()) {
    body.emplace_back(List{audit.warnings});
  }
  if (!audit.advice.empty()) {
    body.emplace_back(Heading{"Advice"});
    add_tune_advice(audit, body);
  }
  body.emplace_back(Heading{"Trials"});
  if (audit.device) {
    add_trade_off(audit, "time-size", "Speed against size", code_size, kernel_time, body);
    add_trade_off(audit, "time-build", "Speed against compile time", compile_time, kernel_time,
                  body);
  } else {
    add_trade_off(audit, "build-size", "Compile time against size", code_size, compile_time, body);
  }
  add_trials(audit, true, body);
  add_winner(audit, true, body);
  add_setting(audit, page);
  return page;
}

} // namespace callcost
