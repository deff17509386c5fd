#include "read/code.hpp"

#include "read/code_hash.hpp"
#include "read/operands.hpp"
#include "read/scan.hpp"
#include "read/stack_depth.hpp"
#include "read/symbol.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <span>
#include <tuple>
#include <unordered_set>

namespace callcost {
namespace {

CallKind kind_of_call(const Cubin& cubin, const std::string& callee) {
  if (callee.empty()) {
    return CallKind::indirect;
  }
  // The driver provides the functions that a link leaves undefined.
  const auto* symbol = cubin.find_symbol(callee);
  const bool from_driver = !cubin.relocatable && symbol != nullptr && symbol->section == 0;
  return from_driver ? CallKind::runtime : kind_of_callee(callee);
}

void add_calls(const Cubin& cubin, const Listing& listing, const Function& caller,
               std::vector<Call>& calls) {
  std::map<std::tuple<std::string, std::string, OptionalCount>, std::size_t> known;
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
                       kind_of_call(cubin, callee), instruction.known_file(), instruction.line,
                       stable_name(caller.symbol)});
      for (const auto* target : callee.empty() ? indirect_candidates(cubin, listing, caller)
                                               : std::vector<const Function*>()) {
        calls.back().targets.push_back(stable_name(target->symbol));
      }
    } else {
      ++calls[entry->second].sites;
    }
  }
}

StackUse stack_use_of(const Section* section, const Instruction& instruction) {
  const auto use = instruction.stack_use;
  if (section == nullptr || !section->spill_marks) {
    return use;
  }
  // ptxas marks spills to shared memory too, which otherwise look like any other access to it.
  if (std::ranges::binary_search(*section->spill_marks, instruction.address)) {
    return StackUse::spill;
  }
  if (use == StackUse::none || use == StackUse::save) {
    return use;
  }
  // Only ptxas's own spills are loaded as a last use, so one with no mark shows that marks were
  // lost.
  const bool marks_lost =
      section->spill_marks->empty() && scan::contains(instruction.opcode, ".LU");
  return marks_lost ? StackUse::unclear : StackUse::local;
}

// Returns false if some of its stack traffic may as well be a variable.
bool add_spills(const Cubin& cubin, const Function& function, std::vector<Spill>& spills) {
  const auto* section = cubin.find_section(function.section);
  std::map<std::tuple<SpillKind, std::string, OptionalCount, bool>, Spill> by_line;
  bool all_known = true;
  for (const auto& instruction : function.instructions) {
    const auto use = stack_use_of(section, instruction);
    all_known &= use != StackUse::unclear;
    if (use != StackUse::save && use != StackUse::spill) {
      continue;
    }
    const auto kind = use == StackUse::save ? SpillKind::save : SpillKind::pressure;
    const auto mnemonic = instruction.mnemonic();
    const bool in_shared_memory = mnemonic == "STS" || mnemonic == "LDS";
    auto& spill = by_line[{kind, instruction.file, instruction.line, in_shared_memory}];
    if (spill.function.empty()) {
      spill = {stable_name(function.symbol), kind, instruction.known_file(), instruction.line};
      spill.in_shared_memory = in_shared_memory;
    }
    (mnemonic.starts_with("ST") ? spill.store_bytes : spill.load_bytes) +=
        access_bytes(instruction);
  }
  for (auto& [place, spill] : by_line) {
    spills.push_back(std::move(spill));
  }
  return all_known;
}

void add_stack_accesses(const Cubin& cubin, const Function& function,
                        std::vector<StackAccess>& accesses) {
  const auto* section = cubin.find_section(function.section);
  std::map<std::pair<std::string, OptionalCount>, std::size_t> known;
  for (const auto& instruction : function.instructions) {
    if (stack_use_of(section, instruction) != StackUse::local) {
      continue;
    }
    const auto [entry, is_new] =
        known.try_emplace({instruction.file, instruction.line}, accesses.size());
    if (is_new) {
      accesses.push_back(
          {stable_name(function.symbol), instruction.known_file(), instruction.line});
    }
    auto& access = accesses[entry->second];
    (instruction.mnemonic() == "STL" ? access.store_bytes : access.load_bytes) +=
        access_bytes(instruction);
  }
}

// Counts spills as ptxas does: the function's own, and only those in local memory.
void count_own_spills(const Cubin& cubin, const Function& function, Resources& resources) {
  std::vector<Spill> spills;
  if (!add_spills(cubin, function, spills)) {
    return;
  }
  resources.spill_store_bytes = resources.spill_load_bytes = 0;
  for (const auto& spill : spills) {
    if (!spill.in_shared_memory) {
      *resources.spill_store_bytes += spill.store_bytes;
      *resources.spill_load_bytes += spill.load_bytes;
    }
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

std::int64_t registers_used_by(const Function& function) {
  std::bitset<register_file_size> used;
  for (const auto& instruction : function.instructions) {
    auto numbers = registers_in(instruction.operands);
    const auto written = written_registers(instruction);
    for (int word = 1; written && word < written->count; ++word) {
      numbers.push_back(std::min(written->first + word, register_file_size - 1));
    }
    for (const int number : numbers) {
      used.set(static_cast<std::size_t>(number));
    }
  }
  return static_cast<std::int64_t>(used.count());
}

// A separately compiled callee has a count of its own, and the link gives the kernel the largest.
// Within one unit a callee takes the registers that its caller leaves free, however high they are,
// so there it is the function that uses most of them.
const Function& register_setter(const Cubin& cubin, const Listing& listing,
                                const std::vector<const Function*>& reached) {
  constexpr std::int64_t fewest_with_calls = 24;
  constexpr std::int64_t kept_by_hardware = 2;
  const auto is_helper = [](const Function& function) {
    return !function.is_kernel && kind_of_callee(function.symbol) == CallKind::helper;
  };
  const auto own_need = [&](const Function& function) {
    const auto used = registers_used_by(function);
    const auto* symbol = symbol_of(cubin, function);
    if (!function.is_kernel && symbol != nullptr && symbol->registers) {
      // The calling convention's minimum of registers is blamed on no callee.
      return std::pair(*symbol->registers > fewest_with_calls ? *symbol->registers : 0, used);
    }
    return std::pair(used + kept_by_hardware, used);
  };
  // A division is its function's own code, although the compiler makes a call of it.
  const auto need = [&](const Function& function) {
    auto most = own_need(function);
    std::unordered_set<const Function*> counted;
    for (const auto& edge : calls_made_by(cubin, listing, function)) {
      if (counted.insert(edge.callee).second && is_helper(*edge.callee)) {
        most = std::max(most, own_need(*edge.callee));
      }
    }
    return most;
  };
  const auto* setter = reached[0];
  auto most = need(*setter);
  for (const auto* function : std::span(reached).subspan(1)) {
    if (const auto needed = need(*function); needed > most && !is_helper(*function)) {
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
            .registers_set_by = stable_name(register_setter(cubin, listing, reached).symbol),
            .all_spills_known = true};
  for (const auto* function : reached) {
    code.instructions += std::ssize(function->instructions);
    add_calls(cubin, listing, *function, code.calls);
    add_stack_accesses(cubin, *function, code.stack_accesses);
    code.all_spills_known &= add_spills(cubin, *function, code.spills);
  }
  if (const auto* symbol = symbol_of(cubin, *reached[0])) {
    code.max_threads = cubin.sections[symbol->section].max_threads;
  }
  const auto& own = reached[0]->instructions;
  if (!own.empty()) {
    code.file = own.front().known_file();
    code.line = own.front().line;
  }
  // A helper stores only its results, and only to its caller's stack.
  code.work_eliminated = std::ranges::none_of(own, has_effect) &&
                         std::ranges::all_of(code.calls, [](const Call& call) {
                           return call.kind == CallKind::helper;
                         });
  return code;
}

void add_machine_code(const Cubin& cubin, const Listing& listing, Kernel& kernel) {
  kernel.code = read_code(cubin, listing, kernel.symbol);
  const auto& function = *listing.find(kernel.symbol);
  if (!kernel.resources.spill_store_bytes) {
    count_own_spills(cubin, function, kernel.resources);
  }
  // The cubin's figure outranks a log's, which may leave the callees out.
  const auto* symbol = symbol_of(cubin, function);
  kernel.resources.stack_bytes = symbol != nullptr ? symbol->stack_bytes : std::nullopt;
  kernel.unbounded_stack.reset();
  if (auto why = find_unbounded_stack(cubin, listing, kernel.symbol)) {
    kernel.set_unbounded(std::move(*why));
  }
}

} // namespace callcost
