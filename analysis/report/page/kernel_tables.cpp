#include "report/page/kernel_tables.hpp"

#include "model/names.hpp"
#include "report/kernel_cells.hpp"

namespace callcost {

void add_code_tables(Document& document, const std::vector<ListedKernel>& kernels,
                     const std::string& context_title) {
  constexpr auto text = Align::left;
  Table calls{{{"kernel", text},
               {context_title, text},
               {"callee", text},
               {"kind", text},
               {"sites"},
               {"from", text},
               {"at", text}}};
  Table spills{{{"kernel", text},
                {context_title, text},
                {"spills in", text},
                {"kind", text},
                {"stores"},
                {"loads"},
                {"at", text}}};
  Table variables{
      {{"kernel", text}, {context_title, text}, {"in", text}, {"stores"}, {"loads"}, {"at", text}}};
  for (const auto& [title, context, kernel] : kernels) {
    if (!kernel->code) {
      continue;
    }
    for (const auto& call : kernel->code->calls) {
      calls.rows.push_back(
          {title, context,
           call.callee.value_or(call.targets.empty()
                                    ? "(through a pointer)"
                                    : "(through a pointer) " + listed(call.targets, "or")),
           kind_word(call.kind), std::to_string(call.sites),
           call.caller == kernel->name ? "the kernel" : call.caller,
           place_of(call.file, call.line)});
    }
    for (const auto& spill : kernel->code->spills) {
      spills.rows.push_back({title, context,
                             spill.function == kernel->name ? "the kernel" : spill.function,
                             kind_word(spill), std::to_string(spill.store_bytes),
                             std::to_string(spill.load_bytes), place_of(spill.file, spill.line)});
    }
    for (const auto& access : kernel->code->stack_accesses) {
      variables.rows.push_back(
          {title, context, access.function == kernel->name ? "the kernel" : access.function,
           std::to_string(access.store_bytes), std::to_string(access.load_bytes),
           place_of(access.file, access.line)});
    }
  }
  if (!calls.rows.empty()) {
    document.emplace_back(Heading{"Calls that remain after inlining"});
    document.emplace_back(without_empty_columns(std::move(calls)));
    document.emplace_back(Paragraph{
        "A user call goes to a function of yours, and an indirect call goes through a pointer. "
        "A runtime call goes to printf, malloc or the like. A helper is a slow path "
        "of the compiler's own, which inlined code has too."});
  }
  if (!spills.rows.empty()) {
    document.emplace_back(Heading{"Spills"});
    document.emplace_back(without_empty_columns(std::move(spills)));
    document.emplace_back(
        Paragraph{"Sizes are in bytes. A call save is a callee storing its caller's register. "
                  "Pressure means that a value was stored because no register was free."});
  }
  if (!variables.rows.empty()) {
    document.insert(document.end(),
                    {Heading{"Stack variables"}, without_empty_columns(std::move(variables)),
                     Paragraph{stack_access_legend}});
  }
}

std::string register_setter_cell(const Kernel& kernel) {
  const auto setter = kernel.code ? kernel.code->registers_set_by.value_or("?") : "";
  return setter == kernel.name ? "itself" : setter;
}

} // namespace callcost
