#include "audit/document.hpp"

#include "audit/builds/kinds.hpp"
#include "metrics/selection.hpp"
#include "report/figure_columns.hpp"
#include "report/kernel_cells.hpp"
#include "report/notice_list.hpp"
#include "report/quantities.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr std::size_t most_kernels = 8;
constexpr std::size_t most_calls = 12;

void add_once(Cells& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) {
    names.push_back(name);
  }
}

// CUB and Thrust bring many kernels along, of which a program launches few.
bool is_from_toolkit(const std::string& kernel) {
  const auto name = without_signature(kernel);
  return name.starts_with("cub::") || name.starts_with("thrust::");
}

void add_calls(const KernelBuilds& rows, bool shows_all, const ShortNames& names,
               Document& document) {
  std::map<std::tuple<std::string, OptionalCount, std::string>, Cells> builds_by_call;
  Cells all;
  for (const auto& [build, row] : rows) {
    add_once(all, build->name);
    for (const auto& call : row->kernel.code ? row->kernel.code->calls : std::vector<Call>()) {
      if (call.kind != CallKind::helper) {
        auto& builds = builds_by_call[{call.file ? file_name(*call.file) : "", call.line,
                                       call.callee ? names.function(*call.callee) : "(indirect)"}];
        add_once(builds, build->name);
      }
    }
  }
  Table table{{{"call to", Align::left}, {"at", Align::left}, {"remains in", Align::left}}};
  for (const auto& [call, builds] : builds_by_call) {
    const auto& [file, line, callee] = call;
    Cells others;
    std::ranges::copy_if(all, std::back_inserter(others), [&in = builds](const auto& name) {
      return std::ranges::count(in, name) == 0;
    });
    table.rows.push_back({callee, file.empty() ? "" : place_of(file, line),
                          others.empty()                  ? "every build"
                          : others.size() < builds.size() ? "all but " + listed(others)
                                                          : listed(builds)});
  }
  const auto total = table.rows.size();
  if (total > most_calls && !shows_all) {
    table.rows.resize(most_calls);
    table.rows.push_back({fmt::format("and {} more; see --all", total - most_calls), "", ""});
  }
  if (total > 0) {
    document.emplace_back(without_empty_columns(table));
  }
}

void add_kernel(const std::string& name, const KernelBuilds& rows, const ShortNames& names,
                Document& document) {
  std::vector<const Kernel*> kernels;
  for (const auto& [build, row] : rows) {
    kernels.push_back(&row->kernel);
  }
  const FigureColumns columns(kernels, FigureColumns::Style::compact);
  Table figures{{{"build", Align::left}}};
  columns.add_headings(figures);
  figures.columns.insert(figures.columns.end(),
                         {{"occupancy"}, {"regs set by", Align::left}, {"code", Align::left}});
  Table times{{{"build", Align::left},
               {"launches"},
               {"time"},
               {"ratio"},
               {""},
               {"verdict", Align::left},
               {"timed by", Align::left},
               {"memory", Align::left}}};
  for (const auto& [build, row] : rows) {
    const auto& kernel = row->kernel;
    const auto setter = kernel.code ? kernel.code->registers_set_by.value_or("?") : "?";
    auto& cells = figures.rows.emplace_back(Cells{build->name});
    columns.add_cells(kernel, cells);
    cells.insert(cells.end(), {occupancy_cell(row->occupancy),
                               setter == name ? "itself" : names.function(setter),
                               change_word(row->code_change)});
    if (row->timing) {
      auto& timed = times.rows.emplace_back(Cells{build->name, figure_cell(row->launches)});
      add_time_cells(row->timing, row->ratio, timed);
      timed.insert(timed.end(), {timed_by_word(row->timed_by), memory_word(*row)});
    }
  }
  document.insert(document.end(), {Heading{names(name)}, without_empty_columns(figures)});
  if (!times.rows.empty()) {
    document.emplace_back(without_empty_columns(times));
  }
  if (const auto remarks = replay_remarks(rows); !remarks.empty()) {
    document.emplace_back(List{remarks});
  }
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

std::string table_legend(const Audit& audit) {
  const auto& baseline = audit.builds[0];
  auto text =
      "In this table, 'changed' counts the kernels whose machine code differs from that of " +
      baseline.name + ".";
  if (baseline.build_seconds) {
    text += " 'Compile' is the processor time to build all device code.";
  }
  if (baseline.timing) {
    text += fmt::format(
        " 'Kernel time' is the sum of all launches in one run, and 'ratio' divides it by that of "
        "{}, with a 95% interval. The verdict is 'undecided' if the difference may be only noise. "
        "A build is timed by 'replay' of sample launches inside your program, or by 'runs' of its "
        "own whole program. "
        "'Output' compares the program's results with those of the original binary.",
        baseline.name);
  }
  return text;
}

// What the build changes in the project, and what came of it besides its figures.
std::string remarks_on(const AuditedBuild& build, const ShortNames& names) {
  std::string text;
  const auto say = [&](const std::string& sentence) {
    text += " " + sentence + (sentence.ends_with('.') ? "" : ".");
  };
  if (build.reason) {
    say((build.status == Status::skipped ? "It was skipped, because "
         : build.status == Status::wrong ? "It went wrong when it ran, so it has no time: "
                                         : "It could not be built: ") +
        *build.reason);
  } else if (build.output_differences && !build.output_differences->empty()) {
    say("The program's results change: " + listed(*build.output_differences));
  }
  if (build.meaning_change) {
    say("It changes what the code means: " + *build.meaning_change);
  }
  std::ranges::for_each(build.caveats, say);
  if (!build.removed_kernels.empty()) {
    say("It lacks " + some_of(build.removed_kernels, names));
  }
  if (const auto* kind = kind_of(build)) {
    return fmt::format("{} {}.{}", build.name, kind->about, text);
  }
  return text.empty() ? "" : build.name + ":" + text;
}

} // namespace

std::string kernel_legend(const Audit& audit) {
  return fmt::format(
      "Each row covers a kernel and all that it calls: 'regs' is registers per thread, 'instr' is "
      "instructions, and 'calls' counts the call instructions that were not inlined away. Stack, "
      "spills and saves (registers that a callee stores and restores) are in bytes, and occupancy "
      "is theoretical. 'Regs set by' names the function that needs the most registers, and 'code' "
      "compares the machine code with that of {}.{}",
      audit.builds[0].name,
      audit.builds[0].timed_by == TimedBy::replay
          ? " 'Memory' compares what a replayed launch leaves with what your program's own leaves."
          : "");
}

std::set<std::string> names_in(const Audit& audit) {
  std::set<std::string> names;
  for (const auto& build : audit.builds) {
    for (const auto& row : build.kernels) {
      add_names(names, row.kernel);
    }
  }
  return names;
}

std::string some_of(const Words& names, const ShortNames& shortened) {
  constexpr std::size_t most = 3;
  Words shown;
  for (std::size_t index = 0; index < std::min(names.size(), most + 1); ++index) {
    shown.push_back(index < most ? shortened(names[index])
                                 : fmt::format("{} more", names.size() - most));
  }
  return listed(shown);
}

std::string change_word(CodeChange change) {
  return std::array{"", "same", "changed", "new"}.at(static_cast<std::size_t>(change));
}

std::vector<std::pair<std::string, KernelBuilds>> kernels_by_importance(const Audit& audit) {
  std::map<std::string, KernelBuilds> by_name;
  for (const auto& build : audit.builds) {
    for (const auto& row : build.kernels) {
      by_name[row.kernel.name].emplace_back(&build, &row);
    }
  }
  std::vector<std::pair<std::string, KernelBuilds>> kernels(by_name.begin(), by_name.end());
  std::ranges::stable_sort(kernels, std::greater(), [&](const auto& kernel) {
    const auto& first = *kernel.second.front().second;
    return std::tuple(audit.against && kernel.second.back().second->code_change != CodeChange::same,
                      first.timing ? first.timing->time_ns : 0, first.kernel.calls(),
                      !is_from_toolkit(kernel.first), first.kernel.resources.registers,
                      first.kernel.code ? first.kernel.code->instructions : 0);
  });
  return kernels;
}

std::string audit_opening(const Audit& audit, bool is_recorded) {
  auto text = fmt::format("This is an audit of {} for {}. ", audit.target, audit.arch);
  text += audit.device
              ? format_setting(*audit.device, audit.toolkit, false, is_recorded ? audit.date : "")
              : fmt::format("It used CUDA {}, and nothing was timed.", audit.toolkit);
  text += audit.interrupted ? " The audit was interrupted." : "";
  if (audit.against) {
    return text +
           fmt::format(" Below, 'as-built' is your binary, and 'against' is {}.", *audit.against);
  }
  return text + " " + agreement_sentence(audit);
}

std::string agreement_sentence(const Audit& audit) {
  const std::string text = "The build named as-built repeats your project's own commands";
  const auto detail = audit.agreement_detail.value_or("");
  if (!audit.agrees_with_binary) {
    return text + fmt::format(". It was not checked against your binary: {}.", detail);
  }
  return text + (*audit.agrees_with_binary
                     ? fmt::format(", and has the same machine code as {}.", detail)
                     : fmt::format(", but DOES NOT AGREE with your binary: {}. Build your project "
                                   "again. If that does not help, the binary has device code or "
                                   "flags that the commands do not show.",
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
               {"timed by", Align::left},
               {"output", Align::left}}};
  List remarks;
  const ShortNames names(names_in(audit));
  for (const auto& build : audit.builds) {
    const auto changed =
        std::ranges::count(build.kernels, CodeChange::changed, &AuditedKernel::code_change);
    auto& row = table.rows.emplace_back(Cells{
        build.name,
        build.is_usable() ? std::to_string(build.kernels.size()) : format_status(build.status),
        build.is_usable() && audit.builds[0].is_usable() && &build != audit.builds.data()
            ? std::to_string(changed)
            : "",
        build.build_seconds ? fmt::format("{:.1f} s", *build.build_seconds) : ""});
    add_time_cells(build.timing, build.ratio, row);
    row.push_back(timed_by_word(build.timed_by));
    const auto& differences = build.output_differences;
    row.emplace_back(!differences                         ? ""
                     : !differences->empty()              ? "differs"
                     : audit.unrepeatable_outputs.empty() ? "same"
                                                          : "unknown");
    if (const auto text = remarks_on(build, names); !text.empty()) {
      remarks.items.push_back(text);
    }
  }
  if (!audit.unrepeatable_outputs.empty()) {
    remarks.items.push_back(
        fmt::format("Your own program does not repeat its {} from run to run, so no build was "
                    "compared on that, and 'output' is 'unknown' unless something else differs.",
                    listed(audit.unrepeatable_outputs)));
  }
  document.insert(document.end(), {without_empty_columns(table), Paragraph{table_legend(audit)}});
  if (!remarks.items.empty()) {
    document.emplace_back(remarks);
  }
}

void add_kernels(const Audit& audit, bool shows_all, Document& document) {
  const auto kernels = kernels_by_importance(audit);
  const ShortNames names(names_in(audit));
  document.insert(document.end(), {Heading{"Kernels"}, Paragraph{kernel_legend(audit)}});
  const auto shown = shows_all ? kernels.size() : std::min(kernels.size(), most_kernels);
  for (std::size_t index = 0; index < shown; ++index) {
    add_kernel(kernels[index].first, kernels[index].second, names, document);
    if (shows_all || !audit.search) {
      add_calls(kernels[index].second, shows_all, names, document);
    }
  }
  if (shown < kernels.size()) {
    document.emplace_back(Paragraph{
        fmt::format("Add --all to see {}.",
                    counted(static_cast<std::int64_t>(kernels.size() - shown), "more kernel"))});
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

std::string audit_comparison(const Audit& audit) {
  const auto& build = audit.builds.back();
  return code_comparison(build, ShortNames(names_in(audit))) +
         (build.ratio
              ? fmt::format(" The kernels take {} times as long ({}) as they do in {}, so the "
                            "verdict is '{}'.",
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
  add_explanations(audit, shows_all, document);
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
