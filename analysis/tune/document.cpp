#include "tune/document.hpp"

#include "report/kernel_cells.hpp"
#include "report/quantities.hpp"
#include "tune/goals.hpp"

#include <fmt/core.h>

#include <numeric>
#include <span>

namespace callcost {
namespace {

constexpr std::size_t most_trials = 12;
constexpr std::size_t most_remarks = 8;
constexpr std::array goal_nouns{"kernel time", "compile time", "code"};

const char* noun_of(Goal goal) { return goal_nouns.at(static_cast<std::size_t>(goal)); }

std::size_t number_of(const Audit& audit, const std::string& name) {
  const auto found = std::ranges::find(audit.builds, name, &AuditedBuild::name);
  return found == audit.builds.end() ? 0 : static_cast<std::size_t>(found - audit.builds.begin());
}

std::set<std::string> change_names(const AuditedBuild& build) {
  std::set<std::string> names;
  for (const auto& change : build.changes) {
    names.insert(change.name);
  }
  return names;
}

// The changes that the one build has and the other lacks.
Words beyond(const AuditedBuild& build, const AuditedBuild& other) {
  Words names;
  std::ranges::set_difference(change_names(build), change_names(other), std::back_inserter(names));
  return names;
}

// The earlier trial from which this one differs least. 0 is as-built.
std::size_t base_of(const Audit& audit, std::size_t number) {
  const auto& own = audit.builds[number];
  const auto distance = [&](const AuditedBuild& other) {
    return beyond(own, other).size() + beyond(other, own).size();
  };
  const auto earlier = std::span(audit.builds).first(std::max<std::size_t>(number, 1));
  return static_cast<std::size_t>(std::ranges::min_element(earlier, {}, distance) -
                                  earlier.begin());
}

// As in "#3 + noinline:mix", or "#9 - lto".
std::string label_of(const Audit& audit, std::size_t number) {
  const auto base = base_of(audit, number);
  if (base == 0) {
    return audit.builds[number].name;
  }
  auto label = fmt::format("#{}", base);
  for (const auto& name : beyond(audit.builds[number], audit.builds[base])) {
    label += " + " + name;
  }
  for (const auto& name : beyond(audit.builds[base], audit.builds[number])) {
    label += " - " + name;
  }
  return label;
}

std::optional<double> figure_of(const Audit& audit, const AuditedBuild& build) {
  switch (audit.search.value().goal) {
  case Goal::time:
    return time_ratio_of(audit, build);
  case Goal::build:
    return build.build_seconds;
  case Goal::size:
    break;
  }
  return build.code_bytes;
}

// The best by the goal and those that the advice names, with the trials that their labels name.
std::set<std::size_t> trials_to_show(const Audit& audit, bool shows_all) {
  std::vector<std::size_t> ranked(audit.builds.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, {}, [&](std::size_t number) {
    const auto& build = audit.builds[number];
    const auto figure = figure_of(audit, build);
    return std::tuple(!figure || build.same_code_as, figure);
  });
  ranked.resize(shows_all ? ranked.size() : std::min(ranked.size(), most_trials));
  for (const auto& advice : audit.advice) {
    ranked.push_back(number_of(audit, advice.build));
  }
  std::set<std::size_t> shown{0};
  for (auto number : ranked) {
    while (shown.insert(number).second) {
      number = base_of(audit, number);
    }
  }
  return shown;
}

Cells trial_row(const Audit& audit, std::size_t number) {
  const auto& build = audit.builds[number];
  Cells row{number == 0 ? "" : std::to_string(number), label_of(audit, number),
            build.code_bytes ? format_count(*build.code_bytes) : "",
            build.build_seconds ? fmt::format("{:.1f} s", *build.build_seconds) : ""};
  if (build.ratio) {
    row.insert(row.end(), {format_ratio(*build.ratio), format_interval(*build.ratio)});
  } else if (build.single_run) {
    row.insert(row.end(), {fmt::format("{:.3f}", build.single_run->ratio), "1 run"});
  } else {
    row.insert(row.end(), 2, "");
  }
  const auto twin = build.same_code_as ? number_of(audit, *build.same_code_as) : 0;
  row.push_back(&build == recommended_build(audit) ? "recommended"
                : !build.is_usable()               ? format_status(build.status)
                : build.meaning_change             ? "other meaning"
                : twin != 0                        ? fmt::format("same as #{}", twin)
                : build.same_code_as               ? "same code"
                : build.ratio                      ? format_verdict(build.ratio->verdict)
                                                   : "");
  return row;
}

void add_remarks(Words remarks, bool shows_all, Document& document) {
  if (const auto total = remarks.size(); !shows_all && total > most_remarks + 1) {
    remarks.resize(most_remarks);
    remarks.push_back(fmt::format("Add --all to see {} more.", total - most_remarks));
  }
  if (!remarks.empty()) {
    document.emplace_back(List{remarks});
  }
}

bool moves_lines(const Edit& edit) {
  return edit.action == Edit::Action::replace &&
         edit.last_line.value_or(0) - edit.first_line.value_or(0) + 1 != std::ssize(edit.lines);
}

Words troubles_of(const Audit& audit) {
  Words remarks;
  for (std::size_t number = 1; number < audit.builds.size(); ++number) {
    const auto& build = audit.builds[number];
    if (const auto cause = build.reason ? build.reason : build.meaning_change) {
      remarks.push_back(fmt::format("#{}, {}, {}: {}{}", number, label_of(audit, number),
                                    !build.reason                    ? "changes what the code means"
                                    : build.status == Status::wrong  ? "is wrong"
                                    : build.status == Status::failed ? "could not be built"
                                                                     : "has no time",
                                    *cause, cause->ends_with('.') ? "" : "."));
    }
  }
  return remarks;
}

std::string trial_legend(const Audit& audit) {
  std::string text = "'Code' is the bytes of machine code, and 'compile' is the processor time to "
                     "compile it beside other trials. A trial such as '#3 + A - B' is trial 3 with "
                     "change A, and without B.";
  if (audit.device) {
    text += " 'Time' divides the time of all kernels by that of as-built, with a 95% interval "
            "unless it is from one run.";
  }
  return text;
}

// As in "3 register caps and 12 functions out of line".
std::string what_was_tried(const Audit& audit) {
  std::map<Change::Kind, std::set<std::string>> tried;
  for (const auto& build : audit.builds) {
    for (const auto& change : build.changes) {
      tried[change.kind].insert(change.name);
    }
  }
  constexpr std::array<std::array<const char*, 2>, change_words.size()> nouns{
      {{"function", " inlined"},
       {"function", " out of line"},
       {"direct call", ""},
       {"register cap", ""},
       {"choice", " of launch bounds"},
       {"other way", " to build"}}};
  Words parts;
  for (const auto& [kind, names] : tried) {
    const auto& [noun, rest] = nouns.at(static_cast<std::size_t>(kind));
    parts.push_back(counted(std::ssize(names), noun) + rest);
  }
  return listed(parts);
}

std::string forgone_gain(const Audit& audit) {
  const auto* winner = recommended_build(audit);
  const auto goal = audit.search.value().goal;
  auto best = figure_of(audit, winner != nullptr ? *winner : audit.builds[0]).value_or(0) *
              (1 - least_gain(goal));
  std::string text;
  for (std::size_t number = 1; number < audit.builds.size(); ++number) {
    const auto& build = audit.builds[number];
    const auto figure = figure_of(audit, build);
    if (!figure || *figure >= best) {
      continue;
    }
    if (build.status == Status::wrong && time_score(build)) {
      best = *figure;
      text = fmt::format(" Trial {} would be better, but it changes the program's results. If that "
                         "is only rounding, and you accept it, add --inexact.",
                         number);
    } else if (goal == Goal::time && build.single_run && !build.ratio &&
               !audit.search.value().is_complete) {
      best = *figure;
      text = fmt::format(" Trial {} did better in its one run, but there was no time to measure it "
                         "in full.",
                         number);
    }
  }
  return text;
}

} // namespace

std::string gain_of(Goal goal, double ratio) {
  return fmt::format("{:.3f} of the {}", ratio, noun_of(goal));
}

std::optional<double> time_ratio_of(const Audit& audit, const AuditedBuild& build) {
  const auto* twin = build.same_code_as ? find_named(audit.builds, *build.same_code_as) : nullptr;
  const auto score = time_score(twin != nullptr ? *twin : build);
  return score && audit.device ? std::optional(score->value) : std::nullopt;
}

const AuditedBuild* recommended_build(const Audit& audit) {
  return audit.advice.empty() || !audit.advice[0].recommended
             ? nullptr
             : find_named(audit.builds, audit.advice[0].build);
}

std::string tune_opening(const Audit& audit, bool is_recorded) {
  const auto& search = audit.search.value();
  auto text = fmt::format("This is a search for the least {} in {}, for {}. ", noun_of(search.goal),
                          audit.target, audit.arch);
  text += audit.device
              ? format_setting(*audit.device, audit.toolkit, false, is_recorded ? audit.date : "")
              : fmt::format("It used CUDA {}. Nothing was run, so speed was not checked.",
                            audit.toolkit);
  text += fmt::format(" It made {} in {:.0f} s, and then {}. ",
                      counted(std::ssize(audit.builds) - 1, "trial"), search.seconds,
                      audit.interrupted    ? "was interrupted"
                      : search.is_complete ? "had nothing left to try"
                                           : "ran out of time");
  text += audit.interrupted || !search.is_complete ? "The same command goes on from there. " : "";
  return text + agreement_sentence(audit);
}

std::string tune_outcome(const Audit& audit) {
  if (const auto* winner = recommended_build(audit)) {
    return fmt::format("Apply {}. {}{}",
                       winner->changes.size() <= most_named_changes
                           ? winner->name
                           : fmt::format("the {} changes of trial {}", winner->changes.size(),
                                         number_of(audit, winner->name)),
                       audit.advice[0].summary, forgone_gain(audit));
  }
  if (audit.builds.size() == 1) {
    return audit.search.value().is_complete
               ? "Nothing was tried: no change that callcost can write applies to a part of your "
                 "own code that matters. Name flags to try with --try."
               : "No trial was finished. If one compile takes longer than the search may, raise "
                 "--seconds.";
  }
  return fmt::format("Nothing is recommended. The search tried {}.{}", what_was_tried(audit),
                     forgone_gain(audit));
}

void add_trials(const Audit& audit, bool shows_all, Document& document) {
  Table table{{{"#"},
               {"trial", Align::left},
               {"code"},
               {"compile"},
               {"time"},
               {""},
               {"outcome", Align::left}}};
  const auto shown = trials_to_show(audit, shows_all);
  for (const auto number : shown) {
    table.rows.push_back(trial_row(audit, number));
  }
  auto legend = trial_legend(audit);
  if (const auto hidden = std::ssize(audit.builds) - std::ssize(shown); hidden > 0) {
    legend += fmt::format(" Add --all to see {}.", counted(hidden, "more trial"));
  }
  document.insert(document.end(), {without_empty_columns(table), Paragraph{legend}});
  add_remarks(troubles_of(audit), shows_all, document);
  Words untried;
  for (const auto& [name, reason] : audit.search.value().untried) {
    untried.push_back(fmt::format("{} was not tried, because {}.", name, reason));
  }
  add_remarks(untried, shows_all, document);
}

void add_winner(const Audit& audit, bool shows_all, Document& document) {
  const auto* winner = recommended_build(audit);
  if (winner == nullptr) {
    return;
  }
  Audit pair{.arch = audit.arch,
             .device = audit.device,
             .builds = {audit.builds[0], *winner},
             .search = audit.search};
  pair.builds[1].name = "tuned";
  std::set<std::string> changed;
  for (const auto& row : winner->kernels) {
    changed.insert(row.code_change != CodeChange::same ? row.kernel.name : "");
  }
  for (auto& build : pair.builds) {
    std::erase_if(build.kernels, [&](auto& row) { return !changed.contains(row.kernel.name); });
  }
  if (!pair.builds[1].kernels.empty()) {
    add_kernels(pair, shows_all, document);
    if (std::ranges::any_of(winner->edits, moves_lines)) {
      document.emplace_back(Paragraph{"Line numbers in tuned are those of the patched sources."});
    }
  }
  pair.builds[1].name = winner->name;
  add_explanations(pair, shows_all, document);
  if (shows_all) {
    add_notices(pair, shows_all, document);
  }
}

Document tune_document(const Audit& audit, bool shows_all, bool is_recorded) {
  Document document{Paragraph{tune_opening(audit, is_recorded)}};
  if (!audit.warnings.empty()) {
    document.emplace_back(List{audit.warnings});
  }
  add_trials(audit, shows_all, document);
  add_winner(audit, shows_all, document);
  document.insert(document.end(), {Heading{"Advice"}, Paragraph{tune_outcome(audit)}});
  add_tune_advice(audit, document);
  return document;
}

void add_tune_advice(const Audit& audit, Document& document) {
  if (const auto* winner = recommended_build(audit)) {
    if (winner->changes.size() > most_named_changes) {
      const auto names = change_names(*winner);
      document.emplace_back(
          Paragraph{fmt::format("The changes are {}.", listed({names.begin(), names.end()}))});
    }
    if (!winner->caveats.empty()) {
      document.emplace_back(List{winner->caveats});
    }
    add_edits(winner->edits, document);
  }
  List declined;
  for (const auto& advice : audit.advice) {
    if (!advice.recommended) {
      declined.items.push_back(
          fmt::format("{} is not recommended. {}", advice.build, advice.summary));
    }
  }
  if (!declined.items.empty()) {
    document.emplace_back(declined);
  }
}

} // namespace callcost
