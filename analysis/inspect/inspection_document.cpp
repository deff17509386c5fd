#include "inspect/inspection_document.hpp"

#include "inspect/gate_document.hpp"
#include "inspect/inlining_document.hpp"
#include "model/names.hpp"
#include "report/figure_columns.hpp"
#include "report/kernel_cells.hpp"
#include "report/notice_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace callcost {
namespace {

std::string heading_of(const Entry& entry, const ShortNames& names) {
  return names(entry.title()) + (entry.kernel.arch ? " on " + *entry.kernel.arch : "");
}

std::string limit_cell(const std::optional<Occupancy>& occupancy) {
  if (!occupancy || occupancy->active_warps == occupancy->max_warps) {
    return "";
  }
  const auto step = occupancy->registers_to_next_step;
  return step ? fmt::format("registers -{}", *step) : occupancy->limited_by;
}

void add_calls(Document& document, const Entry& entry, bool is_inlining_shown,
               const ShortNames& names) {
  const auto& code = *entry.kernel.code;
  const auto* remain =
      code.calls.empty() ? "No call remains after inlining." : "These calls remain after inlining:";
  // Where it is known, add_inlining has named the function and the line.
  document.emplace_back(
      Paragraph{is_inlining_shown
                    ? remain
                    : fmt::format("With its callees it has {}. Its {} registers are set by {}. {}",
                                  counted(code.instructions, "instruction"),
                                  figure_cell(entry.kernel.resources.registers),
                                  code.registers_set_by == entry.kernel.name
                                      ? "its own code"
                                      : names(code.registers_set_by.value_or("?")),
                                  remain)});
  Table table{{{"callee", Align::left},
               {"kind", Align::left},
               {"sites"},
               {"from", Align::left},
               {"at", Align::left}}};
  for (const auto& call : code.calls) {
    table.rows.push_back({names(call.callee.value_or("(through a pointer)")), kind_word(call.kind),
                          std::to_string(call.sites),
                          call.caller == entry.kernel.name ? "the kernel" : names(call.caller),
                          place_of(call.file, call.line)});
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

void add_indirect_targets(Document& document, const Entry& entry, const ShortNames& names) {
  constexpr std::size_t most_named = 12;
  List list;
  for (const auto& call : entry.kernel.code->calls) {
    std::vector<std::string> targets;
    for (const auto& target : call.targets | std::views::take(most_named)) {
      targets.push_back(names.function(target));
    }
    if (call.targets.size() > most_named) {
      targets.push_back(fmt::format("{} more", call.targets.size() - most_named));
    }
    if (const auto place = place_of(call.file, call.line); !targets.empty()) {
      list.items.push_back(
          fmt::format("The indirect call {} may reach {}.",
                      place.empty() ? "in " + names.function(call.caller) : "at " + place,
                      listed(targets, "or")));
    }
  }
  if (!list.items.empty()) {
    document.emplace_back(std::move(list));
  }
}

void add_spills(Document& document, const Entry& entry, const ShortNames& names) {
  Table table{{{"spills in", Align::left},
               {"kind", Align::left},
               {"stores"},
               {"loads"},
               {"at", Align::left}}};
  for (const auto& spill : entry.kernel.code->spills) {
    table.rows.push_back(
        {spill.function == entry.kernel.name ? "the kernel" : names(spill.function),
         kind_word(spill), std::to_string(spill.store_bytes), std::to_string(spill.load_bytes),
         place_of(spill.file, spill.line)});
  }
  if (!entry.kernel.code->all_spills_known) {
    document.emplace_back(
        Paragraph{"Some of its stack traffic may be spills or variables, and is not listed."});
  } else if (table.rows.empty()) {
    document.emplace_back(Paragraph{"No spill was found in it or in its callees."});
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

void add_stack_accesses(Document& document, const Entry& entry, std::size_t most,
                        const ShortNames& names) {
  auto accesses = entry.kernel.code->stack_accesses;
  std::ranges::stable_sort(accesses, std::greater(), [](const StackAccess& access) {
    return access.store_bytes + access.load_bytes;
  });
  Table table{{{"stack variables in", Align::left}, {"stores"}, {"loads"}, {"at", Align::left}}};
  for (const auto& access : accesses) {
    if (table.rows.size() == most && most > 0) {
      table.rows.push_back(
          {fmt::format("and {} more; see --top", accesses.size() - most), "", "", ""});
      break;
    }
    table.rows.push_back(
        {access.function == entry.kernel.name ? "the kernel" : names.function(access.function),
         std::to_string(access.store_bytes), std::to_string(access.load_bytes),
         place_of(access.file, access.line)});
  }
  if (!table.rows.empty()) {
    document.emplace_back(Paragraph{stack_access_legend});
    document.emplace_back(without_empty_columns(std::move(table)));
  }
}

void add_machine_code(Document& document, const Inspection& inspection, const Entry& entry,
                      const ShortNames& names) {
  const bool with_inlining = inspection.with_inlining && entry.kernel.inlining;
  if (!with_inlining && !inspection.with_calls && !inspection.with_spills) {
    return;
  }
  document.emplace_back(Heading{heading_of(entry, names)});
  if (with_inlining) {
    add_inlining(document, entry.kernel, names, inspection.most);
  }
  if (inspection.with_calls) {
    add_calls(document, entry, with_inlining && entry.kernel.inlining->most_live_registers, names);
  }
  if (inspection.with_calls || with_inlining) {
    add_indirect_targets(document, entry, names);
  }
  if (inspection.with_spills) {
    add_spills(document, entry, names);
  }
  if (inspection.with_spills || with_inlining) {
    add_stack_accesses(document, entry, inspection.most, names);
  }
}

} // namespace

Table inspection_overview(const Inspection& inspection) {
  const auto& entries = inspection.inventory.entries;
  const bool several_sources = std::ranges::any_of(
      entries, [&](const Entry& entry) { return entry.source != entries.front().source; });
  std::vector<const Kernel*> kernels;
  for (const auto& entry : inspection.shown()) {
    kernels.push_back(&entry.kernel);
  }
  const FigureColumns figures(kernels, FigureColumns::Style::as_printed);
  Table table{{{"kernel", Align::left}, {"arch", Align::left}}};
  figures.add_headings(table);
  table.columns.insert(table.columns.end(), {{"occupancy"}, {"limited by"}});
  const ShortNames names(names_in(entries));
  if (several_sources) {
    table.columns.push_back({"file", Align::left});
  }
  for (const auto& entry : inspection.shown()) {
    auto& row =
        table.rows.emplace_back(Cells{names(entry.title()), entry.kernel.arch.value_or("?")});
    figures.add_cells(entry.kernel, row);
    row.insert(row.end(), {occupancy_cell(entry.occupancy), limit_cell(entry.occupancy)});
    if (several_sources) {
      row.push_back(file_name(entry.source));
    }
  }
  return table;
}

List inspection_legend(const Inspection& inspection) {
  List list;
  const auto explain = [&](auto applies, std::string text) {
    if (std::ranges::any_of(inspection.shown(), applies)) {
      list.items.push_back(std::move(text));
    }
  };
  const auto& launch = inspection.launch;
  list.items.push_back(fmt::format(
      "Sizes are in bytes. Spills are bytes stored/loaded by the kernel and its callees, not "
      "counting the registers that a callee saves for its caller. Occupancy is theoretical, for "
      "{}{}.",
      !launch.block_size && inspection.shown().front().row
          ? "each variant's own block size"
          : fmt::format("--block-size {}", launch.block_size.value_or(Launch::usual_block_size)),
      launch.dynamic_shared_bytes
          ? fmt::format(" and --dynamic-shared {}", *launch.dynamic_shared_bytes)
          : ""));
  explain(
      [](const Entry& entry) { return entry.occupancy && entry.occupancy->registers_to_next_step; },
      "\"registers -N\" means that another block would fit with N fewer registers.");
  explain(
      [](const Entry& entry) {
        const auto& before = entry.kernel.before_link;
        return before && before->registers && before->registers != entry.kernel.resources.registers;
      },
      "Registers in brackets are what ptxas said before the link.");
  explain([](const Entry& entry) { return entry.kernel.awaits_link; },
          "\"+\" marks a figure that is not final, because the device link adds what the kernel's "
          "callees need.");
  explain([](const Entry& entry) { return entry.kernel.resources.reserved_shared_bytes > 0; },
          "From sm_90 on, linked shared memory other than 0 includes the system's 1024 bytes.");
  explain(
      [](const Entry& entry) {
        const auto stores = entry.kernel.spills(Direction::stores);
        return stores.most && !stores.exact();
      },
      "\"A..B\" is a range, since a log counts a callee's saved registers as spills. Give the "
      "binary for the exact figure.");
  explain(
      [](const Entry& entry) {
        return entry.kernel.notices && !entry.kernel.resources.registers &&
               entry.kernel.resources.spill_store_bytes;
      },
      "A warning about spills does not say whether its function is a kernel.");
  explain(
      [&](const Entry& entry) {
        return !entry.kernel.spills(Direction::stores).most && !inspection.with_spills;
      },
      "\"?\" means that the input does not say. For a binary, --spills counts spills in its "
      "machine code.");
  return list;
}

void add_reported_spills(Document& document, const std::vector<FunctionReport>& functions) {
  Table table{{{"function", Align::left}, {"arch", Align::left}, {"stack"}, {"stores"}, {"loads"}}};
  std::set<std::string> all;
  std::ranges::transform(functions, std::inserter(all, all.end()), &FunctionReport::name);
  const ShortNames names(all);
  for (const auto& function : functions) {
    if (function.resources.spill_store_bytes > 0 || function.resources.spill_load_bytes > 0) {
      table.rows.push_back({names(function.name), function.arch.value_or("?"),
                            figure_cell(function.resources.stack_bytes),
                            figure_cell(function.resources.spill_store_bytes),
                            figure_cell(function.resources.spill_load_bytes)});
    }
  }
  if (!table.rows.empty()) {
    document.emplace_back(Heading{"Callees that save or spill registers"});
    document.emplace_back(std::move(table));
  }
}

void add_notices(Document& document, const Inspection& inspection) {
  NoticeList notices;
  const ShortNames names(names_in(inspection.inventory.entries));
  for (const auto& entry : inspection.inventory.entries) {
    if (entry.kernel.unbounded_stack || (entry.kernel.notices && !entry.kernel.notices->empty())) {
      notices.add(heading_of(entry, names), entry.kernel);
    }
  }
  for (const auto& notice : inspection.inventory.notices) {
    notices.add("", notice);
  }
  notices.add_to(document, "Notices", inspection.most);
}

Document inspection_document(const Inspection& inspection) {
  const auto& entries = inspection.inventory.entries;
  auto summary = counted(std::ssize(entries), "kernel") + " in " + inspection.inventory.origin;
  if (inspection.shown().size() < entries.size()) {
    summary += fmt::format(". These are the first {} by --sort {}; --top 0 shows all",
                           inspection.shown().size(), inspection.order);
  }
  Document document{Paragraph{summary + "."}, inspection_overview(inspection),
                    inspection_legend(inspection)};
  const ShortNames names(names_in(entries));
  for (const auto& entry : inspection.shown()) {
    if (entry.kernel.code) {
      add_machine_code(document, inspection, entry, names);
    }
  }
  if (inspection.with_inlining && std::ranges::any_of(inspection.shown(), [](const Entry& entry) {
        return entry.kernel.inlining.has_value();
      })) {
    document.emplace_back(inlining_legend());
  }
  if (inspection.with_spills) {
    add_reported_spills(document, inspection.inventory.functions);
  }
  add_notices(document, inspection);
  if (inspection.gate != nullptr) {
    add_gate(document, *inspection.gate, inspection.most, names);
  }
  return document;
}

} // namespace callcost
