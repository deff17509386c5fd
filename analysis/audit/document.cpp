#include "audit/document.hpp"

#include "audit/kernel_sections.hpp"
#include "model/names.hpp"
#include "report/kernel_cells.hpp"
#include "report/notice_list.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace callcost {
namespace {

std::string seconds_cell(std::optional<double> seconds) {
  return seconds ? fmt::format("{:.1f} s", *seconds) : "";
}

std::string code_comparison(const AuditedBuild& build, const ShortNames& names) {
  std::set<std::string> differing;
  std::set<std::string> unread;
  for (const auto& row : build.kernels) {
    if (row.code_change != CodeChange::same) {
      (row.code_change == CodeChange::unknown ? unread : differing).insert(names(row.kernel.name));
    }
  }
  const auto opening = unread.empty() ? ""
                                      : fmt::format("The machine code of {} could not be read. ",
                                                    listed({unread.begin(), unread.end()}));
  if (!differing.empty()) {
    return opening + fmt::format("The machine code differs in {}.",
                                 listed({differing.begin(), differing.end()}));
  }
  return opening + (build.removed_kernels.empty() && unread.empty()
                        ? "No kernel's machine code differs."
                        : "No other kernel's machine code differs.");
}

} // namespace

std::string audit_opening(const Audit& audit, bool is_recorded) {
  auto text = fmt::format("{} for {}{}. ", audit.target, audit.arch,
                          audit.against ? ", against " + *audit.against : "");
  text += audit.device
              ? format_setting(*audit.device, audit.toolkit, false, is_recorded ? audit.date : "")
              : fmt::format("CUDA {}; nothing was timed.", audit.toolkit);
  text += audit.interrupted ? " It was interrupted." : "";
  const auto detail = audit.agreement_detail.value_or("");
  if (audit.against) {
    return text;
  }
  if (!audit.agrees_with_binary) {
    return text + fmt::format(" as-built was not checked against your binary: {}.", detail);
  }
  return text +
         (*audit.agrees_with_binary
              ? fmt::format(" as-built has the machine code of {}.", detail)
              : fmt::format(" as-built DOES NOT AGREE with your binary: {}. Build it again; if "
                            "that does not help, it has device code or flags that its commands do "
                            "not show.",
                            detail));
}

void add_builds(const Audit& audit, Document& document) {
  Table table{{{"build", Align::left},
               {"kernels"},
               {"changed"},
               {"compile"},
               {"kernel time"},
               {"ratio"},
               {""},
               {"verdict", Align::left},
               {"output", Align::left}}};
  List remarks;
  const ShortNames names(names_in(audit));
  for (const auto& build : audit.builds) {
    const char* status = build.status == Status::skipped ? "skipped"
                         : build.status == Status::wrong ? "wrong"
                                                         : "failed";
    const auto changed =
        std::ranges::count(build.kernels, CodeChange::changed, &AuditedKernel::code_change);
    auto& row = table.rows.emplace_back(
        Cells{build.name, build.is_usable() ? std::to_string(build.kernels.size()) : status,
              build.is_usable() && &build != audit.builds.data() ? std::to_string(changed) : "",
              seconds_cell(build.build_seconds)});
    add_time_cells(build.timing, build.ratio, row);
    const auto& differences = build.output_differences;
    row.emplace_back(!differences                         ? ""
                     : !differences->empty()              ? "differs"
                     : audit.unrepeatable_outputs.empty() ? "same"
                                                          : "unknown");
    if (build.reason) {
      remarks.items.push_back(fmt::format("{} {}: {}", build.name,
                                          build.status == Status::wrong ? "is wrong" : status,
                                          *build.reason));
    } else if (differences && !differences->empty()) {
      remarks.items.push_back(fmt::format("{}: {}.", build.name, listed(*differences)));
    }
    for (const auto& caveat : build.caveats) {
      remarks.items.push_back(fmt::format("{}: {}", build.name, caveat));
    }
    for (const auto& name : build.removed_kernels) {
      remarks.items.push_back(fmt::format("{} has no kernel {}.", build.name, names(name)));
    }
  }
  if (!audit.unrepeatable_outputs.empty()) {
    remarks.items.push_back(
        fmt::format("Not compared, since the original does not repeat it from run to run: {}.",
                    listed(audit.unrepeatable_outputs)));
  }
  document.emplace_back(without_empty_columns(table));
  if (!remarks.items.empty()) {
    document.emplace_back(remarks);
  }
}

void add_notices(const Audit& audit, bool shows_all, Document& document) {
  constexpr std::size_t most_of_a_kind = 8;
  NoticeList notices;
  const ShortNames names(names_in(audit));
  for (const auto& [name, rows] : kernels_by_importance(audit)) {
    for (const auto& [build, row] : rows) {
      notices.add(fmt::format("{} in {}", names(name), build->name), row->kernel);
    }
  }
  for (const auto& build : audit.builds) {
    for (const auto& notice : build.notices) {
      notices.add(build.name, notice);
    }
  }
  notices.add_to(document, "Notices", shows_all ? 0 : most_of_a_kind);
}

void add_advice(const Audit& audit, Document& document) {
  document.emplace_back(Heading{"Advice"});
  if (!audit.builds[0].timing) {
    document.emplace_back(Paragraph{
        "Nothing was timed, so this advice rests on static figures, which can mislead: a build "
        "with more registers is often the faster one. To measure, end the command with -- PROGRAM "
        "ARGUMENTS on a machine with a GPU."});
  }
  List declined;
  int rank = 0;
  for (const auto& advice : audit.advice) {
    const auto build = std::ranges::find(audit.builds, advice.build, &AuditedBuild::name);
    if (!advice.recommended || build == audit.builds.end()) {
      declined.items.push_back(fmt::format("Not {}. {}", advice.build, advice.summary));
      continue;
    }
    document.emplace_back(
        Paragraph{fmt::format("{}. {}. {}", ++rank, advice.build, advice.summary)});
    for (const auto& edit : build->edits) {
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
  if (rank == 0) {
    document.emplace_back(
        Paragraph{"None of these builds is shown to be better than the one you have."});
  }
  if (!declined.items.empty()) {
    document.emplace_back(declined);
  }
}

std::string audit_comparison(const Audit& audit) {
  const auto& build = audit.builds.back();
  return code_comparison(build, ShortNames(names_in(audit))) +
         (build.ratio
              ? fmt::format(" The kernels take {} ({}) of the time that they take in {}: {}.",
                            format_ratio(*build.ratio), format_interval(*build.ratio),
                            *audit.against, format_verdict(build.ratio->verdict))
              : " Only timing can say which is faster: end the command with -- PROGRAM ARGUMENTS "
                "on a machine with a GPU.");
}

Document audit_document(const Audit& audit, bool shows_all, bool is_recorded) {
  Document document{Paragraph{audit_opening(audit, is_recorded)}};
  if (!audit.warnings.empty()) {
    document.emplace_back(List{audit.warnings});
  }
  add_builds(audit, document);
  add_kernels(audit, shows_all, document);
  add_notices(audit, shows_all, document);
  if (audit.against) {
    document.insert(document.end(),
                    {Heading{"Did it change?"}, Paragraph{audit_comparison(audit)}});
  } else {
    add_advice(audit, document);
  }
  return document;
}

} // namespace callcost
