#include "tune/winner.hpp"

#include "metrics/selection.hpp"
#include "report/quantities.hpp"
#include "system/console.hpp"
#include "tune/goals.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// Without a command the project may not link, and then the objects are as far as it can be checked.
Rebuild whole_build_of(const Trial& winner, Rebuilder& rebuilder, const ProjectSources& sources) {
  const auto& project = rebuilder.project();
  const bool links =
      rebuilder.make({{{as_built}, project.target}}, BuildExtent::program).at(0).build.is_usable();
  auto modified = build_with(winner.proposals, project, sources);
  for (auto& step : modified.target.steps) {
    step.is_timed_afresh = winner.own_steps.contains(step.output);
  }
  return rebuilder.make({modified}, links ? BuildExtent::program : BuildExtent::objects).at(0);
}

std::string what_was_compared(const Audit& compared, const Audit& audit) {
  const auto& build = compared.builds[1];
  if (!compared.device) {
    return "Nothing was run, so neither its speed nor its results were checked.";
  }
  const bool differs =
      !build.output_differences.value_or(Words()).empty() ||
      std::ranges::count(build.kernels, Memory::differs, &AuditedKernel::memory) > 0;
  if (differs) {
    return "";
  }
  auto same = audit.compared_outputs;
  if (std::ranges::count(build.kernels, Memory::same, &AuditedKernel::memory) > 0) {
    same.emplace_back("GPU memory after the replayed launches");
  }
  auto text = same.empty() ? "" : fmt::format("These are unchanged: {}.", listed(same));
  if (!audit.unrepeatable_outputs.empty()) {
    text += fmt::format(" Your program does not repeat its {}, so that was not compared.",
                        listed(audit.unrepeatable_outputs));
  }
  return text;
}

std::string size_change(const AuditedBuild& baseline, const AuditedBuild& build) {
  const auto before = format_count(baseline.code_bytes.value_or(0));
  const auto after = format_count(build.code_bytes.value_or(0));
  return before == after ? "stays at " + before : fmt::format("goes from {} to {}", before, after);
}

std::string bounds_of(const Trial& winner, const KernelTraces& launched) {
  std::string text;
  for (const auto* proposal : winner.proposals) {
    if (const auto& change = proposal->change; change.kind == Change::Kind::bounds) {
      const auto& value = change.value.value();
      std::int64_t launches = 0;
      for (const auto& [name, trace] : launched) {
        launches += bare_name(name).ends_with(*change.function) ? trace.totals.launches : 0;
      }
      text +=
          fmt::format(" The launch bounds of {} hold for each launch that was seen: {}, of at "
                      "most {} threads in a block. A launch beyond them would fail.",
                      *change.function, format_count(launches), value.substr(0, value.find(',')));
    }
  }
  return text;
}

} // namespace

Advice confirm_winner(Trial& winner, const TuneSettings& settings, AuditSetup& setup,
                      Rebuilder& rebuilder, const ProjectSources& sources, TrialTimer* timer,
                      double seconds) {
  note("confirming " + brief_name_of(winner.proposals));
  Trial whole{whole_build_of(winner, rebuilder, sources), winner.proposals, nullptr,
              winner.own_steps};
  if (!whole.build.is_usable()) {
    winner.build.status = whole.build.status;
    winner.build.reason = whole.build.reason;
    return {winner.build.name, false, "The whole project does not build with it."};
  }
  auto compared = timer != nullptr ? timer->confirm(whole, seconds)
                                   : Audit{.builds = {setup.audit.builds[0], whole.build}};
  mark_code_changes(compared);
  const auto& baseline = compared.builds[0];
  const auto& fresh = whole.build = compared.builds[1];
  const auto trial_figures = std::pair(winner.build.build_seconds, winner.build.rebuild_seconds);
  winner.build = fresh;
  std::tie(winner.build.build_seconds, winner.build.rebuild_seconds) = trial_figures;
  winner.twin = nullptr;
  if (!fresh.is_usable()) {
    return {fresh.name, false, "It went wrong when it was built in whole and run."};
  }
  auto advice = advice_on(compared, fresh);
  const Ranking ranking(settings.goal, baseline, timer != nullptr);
  const bool runs_are_slower = fresh.confirmation && fresh.confirmation->low > 1 + most_slowdown;
  advice.recommended = ranking.beats(whole, Trial{{baseline}}) && !runs_are_slower &&
                       (settings.goal != Goal::time || advice.recommended);
  advice.summary = fmt::format(
      "{}The machine code {} bytes. {} {}{}",
      advice.recommended ? "" : "It won the search, but did not hold up when measured afresh. ",
      size_change(baseline, fresh), advice.summary, what_was_compared(compared, setup.audit),
      timer != nullptr ? bounds_of(winner, setup.timing.value().original().kernels()) : "");
  return advice;
}

} // namespace callcost
