#include "inspect/diff_document.hpp"

#include "inspect/gate_document.hpp"
#include "metrics/notices.hpp"
#include "report/kernel_cells.hpp"
#include "report/notice_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace callcost {
namespace {

using enum Pair::Status;

struct Aspect {
  const char* title;
  std::function<std::string(const Entry&)> cell;
};

std::vector<Aspect> aspects() {
  const auto of = [](Measure measure) {
    return [measure](const Entry& entry) { return bounds_cell(bounds_of(entry.kernel, measure)); };
  };
  return {{"registers", of(Measure::registers)},
          {"stack", of(Measure::stack)},
          {"spills", [](const Entry& entry) { return spills_cell(entry.kernel); }},
          {"shared", of(Measure::shared)},
          {"calls", of(Measure::calls)},
          {"occupancy", [](const Entry& entry) { return occupancy_cell(entry.occupancy); }}};
}

std::string change_cell(const Aspect& aspect, const Pair& pair) {
  const auto latest = aspect.cell(pair.latest());
  const auto before = pair.matched() ? aspect.cell(*pair.before) : latest;
  return before == latest ? latest : before + " → " + latest;
}

std::string time_cell(const Pair& pair) {
  if (why_incomparable(pair)) {
    return "?";
  }
  return fmt::format(
      "{:+.1f}%", 100 * (pair.after->row->timing->time_ns / pair.before->row->timing->time_ns - 1));
}

std::string title_of(const Entry& entry, const ShortNames& names) {
  return names(entry.title()) + (entry.runs_on_gpu() ? "" : " (" + entry.row->target + ")");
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
  Table table{change_columns()};
  List remarks;
  for (const auto& pair : report.diff.pairs) {
    if (pair.status != status || (report.most != 0 && table.rows.size() == report.most)) {
      continue;
    }
    auto row = change_row(pair, names);
    if (const auto change = code_change(pair); !change.empty()) {
      remarks.items.push_back(fmt::format("{} on {}: {}", row[0], row[1], change));
    }
    table.rows.push_back(std::move(row));
  }
  if (table.rows.empty()) {
    return;
  }
  if (const auto hidden = report.diff.count(status) - std::ssize(table.rows); hidden > 0) {
    remarks.items.push_back(fmt::format("and {} more; --top 0 shows all", hidden));
  }
  drop_unknown_columns(table);
  document.emplace_back(Heading{heading});
  document.emplace_back(std::move(table));
  if (!remarks.items.empty()) {
    document.emplace_back(std::move(remarks));
  }
}

constexpr std::array csv_figures{"registers",          "spill_store_bytes", "spill_load_bytes",
                                 "stack_bytes",        "shared_bytes",      "calls",
                                 "occupancy_percent",  "time_ns",           "pressure_store_bytes",
                                 "pressure_load_bytes"};

std::array<std::string, csv_figures.size()> fields_of(const Entry* entry) {
  if (entry == nullptr) {
    return {};
  }
  const auto& kernel = entry->kernel;
  const auto field = [&](Measure measure) { return figure_cell(figure_of(kernel, measure), ""); };
  const bool timed = entry->row && entry->row->timing;
  return {field(Measure::registers),
          figure_cell(kernel.resources.spill_store_bytes, ""),
          figure_cell(kernel.resources.spill_load_bytes, ""),
          field(Measure::stack),
          field(Measure::shared),
          field(Measure::calls),
          occupancy_field(entry->occupancy),
          timed ? fmt::format("{:.1f}", entry->row->timing->time_ns) : "",
          field(Measure::spill_stores),
          field(Measure::spill_loads)};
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
      fmt::format("other machine code, {} → {} instructions",
                  pair.before->kernel.code->instructions, pair.after->kernel.code->instructions);
  const auto gained = callees_only_in(*pair.after, *pair.before);
  const auto lost = callees_only_in(*pair.before, *pair.after);
  return text + (gained.empty() ? "" : "; now calls " + gained) +
         (lost.empty() ? "" : "; no longer calls " + lost);
}

std::vector<Column> change_columns() {
  std::vector<Column> columns{{"kernel", Align::left}, {"arch", Align::left}};
  for (const auto& aspect : aspects()) {
    columns.push_back({aspect.title});
  }
  columns.push_back({"time"});
  return columns;
}

std::vector<std::string> change_row(const Pair& pair, const ShortNames& names) {
  std::vector row{title_of(pair.latest(), names), pair.latest().kernel.arch.value_or("?")};
  for (const auto& aspect : aspects()) {
    row.push_back(change_cell(aspect, pair));
  }
  row.push_back(time_cell(pair));
  return row;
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
  for (const auto& aspect : aspects()) {
    if (const auto cell = change_cell(aspect, pair);
        cell != "?" && (!pair.matched() || cell != aspect.cell(*pair.after))) {
      text += fmt::format(", {} {}", aspect.title, cell);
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
    document.emplace_back(Paragraph{fmt::format("Sizes are in bytes; spills are stores/loads. "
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
  for (const std::string figure : csv_figures) {
    table.columns.insert(table.columns.end(), {{"old_" + figure}, {"new_" + figure}});
  }
  const BreachIndex breaches(report.gate);
  for (const auto& pair : report.diff.pairs) {
    const auto& entry = pair.latest();
    std::vector<std::string> row{entry.title(), entry.kernel.arch.value_or(""),
                                 entry.row ? entry.row->target : "", status_word(pair.status),
                                 breaches.field(pair.after)};
    const auto before = fields_of(pair.before);
    const auto after = fields_of(pair.after);
    for (std::size_t index = 0; index < before.size(); ++index) {
      row.insert(row.end(), {before[index], after[index]});
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

} // namespace callcost
