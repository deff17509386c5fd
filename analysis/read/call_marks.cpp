#include "read/call_marks.hpp"

#include "read/operands.hpp"
#include "read/reach.hpp"
#include "read/symbol.hpp"

#include <algorithm>

namespace callcost {
namespace {

const char* mark_of(StackUse use) {
  switch (use) {
  case StackUse::save:
    return "save";
  case StackUse::spill:
    return "spill";
  case StackUse::local:
    return "local";
  case StackUse::unclear:
    return "stack";
  case StackUse::none:
    break;
  }
  return "";
}

bool is_move(const Instruction& instruction) {
  const auto mnemonic = instruction.mnemonic();
  return mnemonic == "MOV" || mnemonic == "UMOV" || mnemonic == "LEPC" || mnemonic == "PRET" ||
         is_register_move(instruction);
}

// The scheduler mixes a call's moves with other work, so they are looked for back to the last jump,
// and no further than a call has arguments.
void mark_set_up(const Function& function, std::size_t call, MarkedLine* lines) {
  constexpr std::size_t farthest = 16;
  for (std::size_t back = 1; back <= std::min(call, farthest); ++back) {
    const std::size_t index = call - back;
    const auto& instruction = function.instructions[index];
    if (instruction.is_call || instruction.mnemonic() == "BRA" ||
        instruction.mnemonic() == "EXIT") {
      return;
    }
    if (is_move(instruction)) {
      lines[index].mark = "set-up";
    }
  }
}

} // namespace

std::vector<MarkedLine> mark_calls(const Cubin& cubin, const Listing& listing,
                                   const std::string& kernel_symbol) {
  std::vector<MarkedLine> lines;
  for (const auto* function : reached_functions(cubin, listing, kernel_symbol)) {
    lines.push_back({"begins", "", stable_name(function->symbol) + ":"});
    const std::size_t first = lines.size();
    for (std::size_t index = 0; index < function->instructions.size(); ++index) {
      const auto& instruction = function->instructions[index];
      lines.push_back({mark_of(instruction.stack_use), instruction.opcode, instruction.text(),
                       instruction.file, instruction.line.value_or(0)});
      if (instruction.operands.starts_with("R1, R1,")) {
        lines.back().mark = "set-up";
      } else if (instruction.mnemonic() == "RET") {
        lines.back().mark = "return";
      } else if (instruction.is_call) {
        const auto callee = callee_of(cubin, *function, index);
        const bool is_helper = !callee.empty() && kind_of_callee(callee) == CallKind::helper;
        lines.back().mark = is_helper ? "helper" : "call";
        if (!is_helper) {
          mark_set_up(*function, index, &lines[first]);
        }
      }
    }
  }
  return lines;
}

} // namespace callcost
