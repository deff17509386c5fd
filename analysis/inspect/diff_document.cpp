#include "inspect/diff_document.hpp"

#include "inspect/gate_document.hpp"
#include "metrics/notices.hpp"
#include "report/figure_columns.hpp"
#include "report/kernel_cells.hpp"
#include "report/notice_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace callcost {
namespace {

using enum Pair::Status;

FigureColumns columns_for(const std::vector<const Pair*>& pairs) {
  std::vector<const Kernel*> kernels;
  for (const auto* pair : pairs) {
    for (const auto* entry : {pair->before, pair->after}) {
      if (entry != nullptr) {
        kernels.push_back(&entry->kernel);
      }
    }
  }
  return {kernels, FigureColumns::Style::full};
}

Cells figure_cells(const Entry& entry, const FigureColumns& figures) {
  // Beside an arrow, the count from before the link would read as a third build's.
  auto kernel = entry.kernel;
  kernel.before_link.reset();
  Cells cells;
  figures.add_cells(kernel, cells);
  cells.push_back(occupancy_cell(entry.occupancy));
  return cells;
}

// "32 → 64" for a figure that changed.
Cells change_cells(const Pair& pair, const FigureColumns& figures) {
  auto cells = figure_cells(pair.latest(), figures);
  const auto before = pair.matched() ? figure_cells(*pair.before, figures) : cells;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    cells[index] =
        before[index] == cells[index] ? cells[index] : before[index] + " → " + cells[index];
  }
  return cells;
}

std::string time_cell(const Pair& pair) {
  if (why_incomparable(pair)) {
    return "?";
  }
  return fmt::format(
      "{:+.1f}%", 100 * (pair.after->row->timing->time_ns / pair.before->row->timing->time_ns - 1));
}

std::string title_of(const Entry& entry, const ShortNames& names) {
  return names(entry.title()) + (entry.runs_on_gpu() ? "" : " (cpu)");
}

// The calls that one side has and the other lacks.
std::string callees_only_in(const Entry& side, const Entry& other) {
  std::set<std::string> callees;
  add_names(callees, side.kernel);
  add_names(callees, other.kernel);
  const ShortNames names(std::exchange(callees, {}));
  for (const auto& call : side.kernel.code->calls) {
    if (call.kind != CallKind::helper &&
        std::ranges::count(other.kernel.code->calls, call.callee, &Call::callee) == 0) {
      callees.insert(names(call.callee.value_or("a function pointer")));
    }
  }
  std::string text;
  for (const auto& callee : callees) {
    text += (text.empty() ? "" : ", ") + callee;
  }
  return text;
}

void add_section(Document& document, const DiffReport& report, Pair::Status status,
                 const char* heading, const ShortNames& names) {
  std::vector<const Pair*> pairs;
  for (const auto& pair : report.diff.pairs) {
    if (pair.status == status && (report.most == 0 || pairs.size() < report.most)) {
      pairs.push_back(&pair);
    }
  }
  if (pairs.empty()) {
    return;
  }
  auto table = change_table(pairs, names);
  List remarks;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (const auto change = code_change(*pairs[index]); !change.empty()) {
      const auto& row = table.rows[index];
      remarks.items.push_back(fmt::format("{} on {}: {}", row[0], row[1], change));
    }
  }
  if (const auto hidden = report.diff.count(status) - std::ssize(table.rows); hidden > 0) {
    remarks.items.push_back(fmt::format("and {} more; --top 0 shows all", hidden));
  }
  drop_unknown_columns(table);
  drop_column(table, "instr"); // the remarks give it
  document.emplace_back(Heading{heading});
  document.emplace_back(std::move(table));
  if (!remarks.items.empty()) {
    document.emplace_back(std::move(remarks));
  }
}

// The names of a side's columns in CSV, each with its value.
std::vector<std::pair<std::string, std::string>> csv_fields(const Entry* side) {
  static const Entry absent;
  const auto& entry = side != nullptr ? *side : absent;
  std::vector<std::pair<std::string, std::string>> fields;
  for (const auto& metric : metrics()) {
    if (!metric.key.empty()) {
      fields.emplace_back(metric.diff_key.empty() ? metric.key : metric.diff_key,
                          figure_cell(metric.of(entry.kernel).exact(), ""));
    }
  }
  fields.emplace_back("occupancy_percent", occupancy_field(entry.occupancy));
  const bool is_timed = entry.row && entry.row->timing;
  fields.emplace_back("time_ns", is_timed ? fmt::format("{:.1f}", entry.row->timing->time_ns) : "");
  return fields;
}

// As in ", new notice of serialised wgmma".
std::string notice_changes(const Pair& pair) {
  std::string text;
  if (pair.matched()) {
    for (const auto* notice : notices_only_in(pair.after->kernel, pair.before->kernel)) {
      text += fmt::format(", new notice of {}", kind_of(*notice).name);
    }
    for (const auto* notice : notices_only_in(pair.before->kernel, pair.after->kernel)) {
      text += fmt::format(", no more notice of {}", kind_of(*notice).name);
    }
  }
  return text;
}

} // namespace

std::set<std::string> names_in(const Diff& diff) {
  auto names = names_in(diff.before.entries);
  names.merge(names_in(diff.after.entries));
  return names;
}

std::string code_change(const Pair& pair) {
  if (!pair.matched() || !pair.before->kernel.code || !pair.after->kernel.code ||
      pair.before->kernel.code->hash == pair.after->kernel.code->hash) {
    return "";
  }
  auto text =
      fmt::format("different machine code, {} → {} instructions",
                  pair.before->kernel.code->instructions, pair.after->kernel.code->instructions);
  const auto gained = callees_only_in(*pair.after, *pair.before);
  const auto lost = callees_only_in(*pair.before, *pair.after);
  return text + (gained.empty() ? "" : "; now calls " + gained) +
         (lost.empty() ? "" : "; no longer calls " + lost);
}

Table change_table(const std::vector<const Pair*>& pairs, const ShortNames& names) {
  const auto figures = columns_for(pairs);
  Table table{{{"kernel", Align::left}, {"arch", Align::left}}};
  figures.add_headings(table);
  table.columns.insert(table.columns.end(), {{"occupancy"}, {"time"}});
  for (const auto* pair : pairs) {
    auto& row = table.rows.emplace_back(
        Cells{title_of(pair->latest(), names), pair->latest().kernel.arch.value_or("?")});
    std::ranges::move(change_cells(*pair, figures), std::back_inserter(row));
    row.push_back(time_cell(*pair));
  }
  return table;
}

std::string count_changes(const Diff& diff) {
  return fmt::format("{} changed, {} appeared, {} disappeared, {} with no change in what was read.",
                     counted(diff.count(changed), "kernel"), diff.count(appeared),
                     diff.count(disappeared), diff.count(unchanged));
}

std::string status_word(Pair::Status status) {
  return std::array{"changed", "appeared", "disappeared", "unchanged"}.at(
      static_cast<std::size_t>(status));
}

std::string describe_change(const Pair& pair) {
  std::string text = status_word(pair.status);
  auto table = change_table({&pair}, ShortNames());
  for (const auto* title : {"kernel", "arch", "instr", "time"}) {
    drop_column(table, title);
  }
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const auto& cell = table.rows[0][index];
    if (pair.matched() ? cell.find(" → ") != std::string::npos : cell != "?") {
      text += fmt::format(", {} {}", table.columns[index].title, cell);
    }
  }
  const auto time = time_cell(pair);
  const auto code = code_change(pair);
  return text + (time == "?" ? "" : ", time " + time) + (code.empty() ? "" : ", " + code) +
         notice_changes(pair);
}

void add_notice_changes(Document& document, const DiffReport& report) {
  const auto& diff = report.diff;
  NoticeList gained;
  NoticeList lost;
  const ShortNames names(names_in(diff));
  for (const auto& pair : diff.pairs) {
    if (pair.after == nullptr || pair.status == unchanged) {
      continue;
    }
    const auto& after = pair.after->kernel;
    const auto where = title_of(*pair.after, names) + (after.arch ? " on " + *after.arch : "");
    if (pair.before == nullptr) {
      gained.add(where, after);
      continue;
    }
    const auto& before = pair.before->kernel;
    for (const auto* notice : notices_only_in(after, before)) {
      gained.add(where, *notice);
    }
    for (const auto* notice : notices_only_in(before, after)) {
      lost.add(where, *notice);
    }
    if (!before.unbounded_stack) {
      gained.add_stack(where, after);
    }
  }
  const auto add_only_in = [](const Inventory& side, const Inventory& other, NoticeList& list) {
    std::set<std::string> known;
    for (const auto& notice : other.notices) {
      known.insert(notice.text);
    }
    for (const auto& notice : side.notices) {
      if (!known.contains(notice.text)) {
        list.add("", notice);
      }
    }
  };
  add_only_in(diff.after, diff.before, gained);
  add_only_in(diff.before, diff.after, lost);
  gained.add_to(document, "New notices", report.most);
  lost.add_to(document, "Notices that are gone", report.most);
}

Document diff_document(const DiffReport& report) {
  const auto& diff = report.diff;
  Document document{Paragraph{fmt::format("From {} to {}: {}", diff.before.origin,
                                          diff.after.origin, count_changes(diff))}};
  const ShortNames names(names_in(diff));
  add_section(document, report, changed, "Changed", names);
  add_section(document, report, appeared, "Appeared", names);
  add_section(document, report, disappeared, "Disappeared", names);
  const auto sized = std::ranges::find_if(diff.pairs, [](const Pair& pair) {
    return pair.status != unchanged && pair.latest().occupancy && !pair.latest().row;
  });
  if (sized != diff.pairs.end()) {
    document.emplace_back(Paragraph{fmt::format("Sizes are in bytes, and spills are stores/loads. "
                                                "Occupancy is theoretical, for --block-size {}.",
                                                sized->latest().occupancy->block_size)});
  }
  add_notice_changes(document, report);
  if (report.gate != nullptr) {
    add_gate(document, *report.gate, report.most, names);
  }
  return document;
}

Table diff_table(const DiffReport& report) {
  Table table{{{"name", Align::left},
               {"arch", Align::left},
               {"target", Align::left},
               {"status", Align::left},
               {"gate", Align::left}}};
  for (const auto& [name, value] : csv_fields(nullptr)) {
    table.columns.insert(table.columns.end(), {{"old_" + name}, {"new_" + name}});
  }
  const BreachIndex breaches(report.gate);
  for (const auto& pair : report.diff.pairs) {
    const auto& entry = pair.latest();
    std::vector<std::string> row{entry.title(), entry.kernel.arch.value_or(""),
                                 entry.row ? format_target(entry.row->target) : "",
                                 status_word(pair.status), breaches.field(pair.after)};
    const auto before = csv_fields(pair.before);
    const auto after = csv_fields(pair.after);
    for (std::size_t index = 0; index < before.size(); ++index) {
      row.insert(row.end(), {before[index].second, after[index].second});
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

} // namespace callcost
