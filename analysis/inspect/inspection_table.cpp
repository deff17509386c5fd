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
  Table table{{{"name", text},
               {"symbol", text},
               {"arch", text},
               {"source", text},
               {"registers"},
               {"stack_bytes"},
               {"spill_store_bytes"},
               {"spill_load_bytes"},
               {"shared_bytes"},
               {"reserved_shared_bytes"},
               {"awaits_link", text},
               {"occupancy_percent"},
               {"limited_by", text},
               {"registers_to_next_step"},
               {"instructions"},
               {"registers_set_by", text},
               {"calls", text},
               {"spills", text},
               {"gate", text},
               {"call_sites"},
               {"pressure_store_bytes"},
               {"pressure_load_bytes"},
               {"stack_at_least_bytes"},
               {"notices", text}}};
  const BreachIndex breaches(inspection.gate);
  for (const auto& entry : inspection.shown()) {
    const auto& [kernel, source, row, occupancy] = entry;
    const auto& figures = kernel.resources;
    const auto& code = kernel.code;
    table.rows.push_back({entry.title(),
                          kernel.symbol,
                          kernel.arch.value_or(""),
                          source,
                          figure_cell(figures.registers, ""),
                          figure_cell(figures.stack_bytes, ""),
                          figure_cell(figures.spill_store_bytes, ""),
                          figure_cell(figures.spill_load_bytes, ""),
                          figure_cell(figures.shared_bytes, ""),
                          std::to_string(figures.reserved_shared_bytes),
                          kernel.awaits_link ? "true" : "false",
                          occupancy_field(occupancy),
                          occupancy ? occupancy->limited_by : "",
                          occupancy ? figure_cell(occupancy->registers_to_next_step, "") : "",
                          code ? std::to_string(code->instructions) : "",
                          code ? code->registers_set_by.value_or("") : "",
                          code ? calls_field(*code) : "",
                          code ? spills_field(*code) : "",
                          breaches.field(&entry),
                          figure_cell(kernel.calls(), ""),
                          figure_cell(kernel.spills(Direction::stores).exact(), ""),
                          figure_cell(kernel.spills(Direction::loads).exact(), ""),
                          figure_cell(kernel.stack().least, ""),
                          notices_field(kernel)});
  }
  return table;
}

} // namespace callcost
