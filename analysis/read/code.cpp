#include "read/code.hpp"

#include "read/code_hash.hpp"
#include "read/operands.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace callcost {
namespace {

std::optional<std::string> file_of(const Instruction& instruction) {
  return instruction.file.empty() ? std::nullopt : std::optional(instruction.file);
}

CallKind kind_of_call(const Cubin& cubin, const std::string& callee) {
  if (callee.empty()) {
    return CallKind::indirect;
  }
  // What a link leaves undefined, the driver provides.
  const auto* symbol = cubin.find_symbol(callee);
  const bool from_driver = !cubin.relocatable && symbol != nullptr && symbol->section == 0;
  return from_driver ? CallKind::runtime : kind_of_callee(callee);
}

void add_calls(const Cubin& cubin, const Function& caller, std::vector<Call>& calls) {
  std::map<std::tuple<std::string, std::string, Figure>, std::size_t> known;
  for (std::size_t index = 0; index < caller.instructions.size(); ++index) {
    const auto& instruction = caller.instructions[index];
    if (!instruction.is_call) {
      continue;
    }
    const auto callee = callee_of(cubin, caller, index);
    const auto [entry, is_new] =
        known.try_emplace({callee, instruction.file, instruction.line}, calls.size());
    if (is_new) {
      calls.push_back({callee.empty() ? std::nullopt : std::optional(stable_name(callee)),
                       kind_of_call(cubin, callee), file_of(instruction), instruction.line,
                       stable_name(caller.symbol)});
    } else {
      ++calls[entry->second].sites;
    }
  }
}

StackUse stack_use_of(const Section* section, const Instruction& instruction) {
  const auto use = instruction.stack_use;
  if (use == StackUse::none || use == StackUse::save || section == nullptr ||
      !section->spill_marks) {
    return use;
  }
  if (std::ranges::binary_search(*section->spill_marks, instruction.address)) {
    return StackUse::spill;
  }
  // A last use is ptxas's own doing, so the marks must have been lost.
  const bool marks_lost =
      section->spill_marks->empty() && scan::contains(instruction.opcode, ".LU");
  return marks_lost ? StackUse::unclear : StackUse::local;
}

void add_spills(const Cubin& cubin, const Function& function, std::vector<Spill>& spills) {
  const auto* section = cubin.find_section(function.section);
  std::map<std::tuple<SpillKind, std::string, Figure>, Spill> by_line;
  for (const auto& instruction : function.instructions) {
    const auto use = stack_use_of(section, instruction);
    if (use != StackUse::save && use != StackUse::spill) {
      continue;
    }
    const auto kind = use == StackUse::save ? SpillKind::save : SpillKind::pressure;
    auto& spill = by_line[{kind, instruction.file, instruction.line}];
    if (spill.function.empty()) {
      spill = {stable_name(function.symbol), kind, file_of(instruction), instruction.line};
    }
    auto& bytes = instruction.mnemonic() == "STL" ? spill.store_bytes : spill.load_bytes;
    bytes += access_bytes(instruction);
  }
  for (auto& [place, spill] : by_line) {
    spills.push_back(std::move(spill));
  }
}

bool has_effect(const Instruction& instruction) {
  const auto mnemonic = instruction.mnemonic();
  const auto starts = [&](auto... prefixes) { return (mnemonic.starts_with(prefixes) || ...); };
  // REDUX only sums a warp's registers. The rest are stores, atomics, bulk copies and traps.
  return mnemonic != "STL" && mnemonic != "REDUX" &&
         starts("ST", "ATOM", "RED", "SUST", "SUATOM", "SURED", "UTMAST", "UTMARED", "UBLKCP",
                "UBLKRED", "LDGSTS", "BPT");
}

std::int64_t highest_register(const Function& function) {
  int highest = 0;
  for (const auto& instruction : function.instructions) {
    for (const int number : registers_in(instruction.operands)) {
      highest = std::max(highest, number);
    }
    if (const auto written = written_registers(instruction)) {
      highest = std::max(highest, written->first + written->count - 1);
    }
  }
  return highest;
}

// A separately compiled callee has a count of its own, and the link gives the kernel the largest.
// Otherwise, and among equals, it is the function that names the highest register.
const Function& register_setter(const Cubin& cubin, const std::vector<const Function*>& reached) {
  constexpr std::int64_t fewest_with_calls = 24;
  constexpr std::int64_t above_highest = 3; // counted from R0, and the hardware keeps two
  const auto need = [&](const Function& function) {
    const auto highest = highest_register(function);
    const auto* symbol = symbol_of(cubin, function);
    if (!function.is_kernel && symbol != nullptr && symbol->registers) {
      // The calling convention's minimum is no callee's doing.
      return std::pair(*symbol->registers > fewest_with_calls ? *symbol->registers : 0, highest);
    }
    return std::pair(highest + above_highest, highest);
  };
  const auto* setter = reached[0];
  auto most = need(*setter);
  for (const auto* function : reached) {
    if (const auto needed = need(*function); needed > most) {
      most = needed;
      setter = function;
    }
  }
  return *setter;
}

} // namespace

Code read_code(const Cubin& cubin, const Listing& listing, const std::string& kernel_symbol) {
  const auto reached = reached_functions(cubin, listing, kernel_symbol);
  Code code{.hash = hash_code(cubin, reached),
            .registers_set_by = stable_name(register_setter(cubin, reached).symbol)};
  for (const auto* function : reached) {
    code.instructions += std::ssize(function->instructions);
    add_calls(cubin, *function, code.calls);
    add_spills(cubin, *function, code.spills);
  }
  // A helper stores only its results, and only to its caller's stack.
  code.work_eliminated = std::ranges::none_of(reached[0]->instructions, has_effect) &&
                         std::ranges::all_of(code.calls, [](const Call& call) {
                           return call.kind == CallKind::helper;
                         });
  return code;
}

Code read_code(std::string_view cubin_bytes, const Listing& listing,
               const std::string& kernel_symbol) {
  return read_code(parse_cubin(cubin_bytes), listing, kernel_symbol);
}

void count_own_spills(const Cubin& cubin, const Function& function, Resources& resources) {
  const auto* section = cubin.find_section(function.section);
  if (std::ranges::any_of(function.instructions, [&](const Instruction& instruction) {
        return stack_use_of(section, instruction) == StackUse::unclear;
      })) {
    return;
  }
  std::vector<Spill> spills;
  add_spills(cubin, function, spills);
  resources.spill_store_bytes = resources.spill_load_bytes = 0;
  for (const auto& spill : spills) {
    *resources.spill_store_bytes += spill.store_bytes;
    *resources.spill_load_bytes += spill.load_bytes;
  }
}

} // namespace callcost
