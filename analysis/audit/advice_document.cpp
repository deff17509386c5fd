// The part of an audit's report that gives its advice.

#include "audit/builds/kinds.hpp"
#include "audit/document.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

bool shows_a_cost(const AuditedBuild& build) {
  return kind_of(build) != nullptr && !kind_of(build)->is_remedy();
}

} // namespace

std::string no_better_build(const Audit& audit) {
  Words failed;
  for (const auto& build : audit.builds) {
    if (kind_of(build) != nullptr && !build.is_usable() && build.status != Status::skipped) {
      failed.push_back(build.name);
    }
  }
  const auto unjudged =
      failed.empty() ? ""
                     : fmt::format(" There are no figures for {}, which failed.", listed(failed));
  if (std::ranges::any_of(audit.builds, shows_a_cost)) {
    return "Your project does not use -rdc, so no other build could be made that might improve it. "
           "That does not show that it cannot be improved: `callcost tune`, with the same BUILD "
           "and command, tries each function's inlining, direct calls and register limits." +
           unjudged;
  }
  if (audit.advice.empty()) {
    return "No other build could be made, so this audit does not show whether yours can be "
           "improved." +
           unjudged;
  }
  return "None of the builds that could be made proved better than the one you have." + unjudged;
}

void add_edits(const std::vector<Edit>& edits, Document& document) {
  for (const auto& edit : edits) {
    document.emplace_back(Paragraph{edit.instruction});
    Verbatim lines;
    for (const auto& line : edit.lines) {
      lines.lines.push_back(line.empty() ? "" : "    " + line);
    }
    if (!lines.lines.empty()) {
      document.emplace_back(lines);
    }
  }
}

void add_advice(const Audit& audit, Document& document) {
  document.emplace_back(Heading{"Advice"});
  if (!audit.builds[0].timing && !audit.advice.empty() && !audit.device) {
    document.emplace_back(Paragraph{
        "Nothing was timed, so this advice rests on the machine code alone, which can mislead: a "
        "build with more registers is often the faster one. To time the builds, end the command "
        "with -- PROGRAM ARGUMENTS on a machine with a GPU."});
  }
  List declined;
  int rank = 0;
  for (const auto& advice : audit.advice) {
    const auto build = std::ranges::find(audit.builds, advice.build, &AuditedBuild::name);
    if (!advice.recommended || build == audit.builds.end()) {
      declined.items.push_back(
          fmt::format("{} is not recommended. {}", advice.build, advice.summary));
      continue;
    }
    document.emplace_back(
        Paragraph{fmt::format("{}. Try {}. {}", ++rank, advice.build, advice.summary)});
    add_edits(build->edits, document);
  }
  if (rank == 0) {
    document.emplace_back(Paragraph{no_better_build(audit)});
  }
  for (const auto& build : audit.builds) {
    if (shows_a_cost(build) && build.is_usable()) {
      declined.items.push_back(fmt::format("This is what -{} would do to your project. {}",
                                           build.name, advice_on(audit, build).summary));
    }
  }
  if (!declined.items.empty()) {
    document.emplace_back(declined);
  }
}

} // namespace callcost
