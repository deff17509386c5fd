#include "inspect/gate_document.hpp"
#include "inspect/inspection_document.hpp"
#include "report/kernel_cells.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

std::string calls_field(const Code& code) {
  std::string text;
  for (const auto& call : code.calls) {
    text +=
        fmt::format("{}{} [{}{}{}]", text.empty() ? "" : "; ", call.callee.value_or("?"),
                    kind_word(call.kind), call.file ? " at " : "", place_of(call.file, call.line));
  }
  return text;
}

std::string spills_field(const Code& code) {
  std::string text;
  for (const auto& spill : code.spills) {
    text += fmt::format("{}{} [{} {}/{}{}{}]", text.empty() ? "" : "; ", spill.function,
                        kind_word(spill), spill.store_bytes, spill.load_bytes,
                        spill.file ? " at " : "", place_of(spill.file, spill.line));
  }
  return text;
}

std::string notices_field(const Kernel& kernel) {
  std::string text;
  for (const auto& notice : kernel.notices.value_or(std::vector<Notice>())) {
    text += (text.empty() ? "" : "; ") + notice.text;
  }
  return text;
}

} // namespace

Table inspection_table(const Inspection& inspection) {
  constexpr auto text = Align::left;
  Table table{{{"name", text}, {"symbol", text}, {"arch", text}, {"source", text}}};
  for (const auto& metric : metrics()) {
    if (!metric.key.empty()) {
      table.columns.push_back({std::string(metric.key)});
    }
  }
  table.columns.insert(table.columns.end(), {{"reserved_shared_bytes"},
                                             {"stack_at_least_bytes"},
                                             {"awaits_link", text},
                                             {"occupancy_percent"},
                                             {"limited_by", text},
                                             {"registers_to_next_step"},
                                             {"registers_set_by", text},
                                             {"calls", text},
                                             {"spills", text},
                                             {"notices", text},
                                             {"gate", text}});
  const BreachIndex breaches(inspection.gate);
  for (const auto& entry : inspection.shown()) {
    const auto& [kernel, source, variant, occupancy] = entry;
    const auto& code = kernel.code;
    auto& row = table.rows.emplace_back(
        Cells{entry.title(), kernel.symbol, kernel.arch.value_or(""), source});
    for (const auto& metric : metrics()) {
      if (!metric.key.empty()) {
        row.push_back(figure_cell(metric.saved_value(kernel), ""));
      }
    }
    row.insert(row.end(),
               {std::to_string(kernel.resources.reserved_shared_bytes),
                figure_cell(kernel.stack().least, ""), kernel.awaits_link ? "true" : "false",
                occupancy_field(occupancy), occupancy ? occupancy->limited_by : "",
                occupancy ? figure_cell(occupancy->registers_to_next_step, "") : "",
                code ? code->registers_set_by.value_or("") : "", code ? calls_field(*code) : "",
                code ? spills_field(*code) : "", notices_field(kernel), breaches.field(&entry)});
  }
  return table;
}

} // namespace callcost
