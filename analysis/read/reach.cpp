#include "read/reach.hpp"

#include "model/error.hpp"
#include "read/operands.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace callcost {
namespace {

// The nearest instruction before `index` that writes the register.
std::optional<std::size_t> writer_of(const Function& function, std::size_t index, int number) {
  constexpr std::size_t farthest = 4096;
  for (std::size_t back = 1; back <= std::min(index, farthest); ++back) {
    const auto at = index - back;
    const auto written = written_registers(function.instructions[at]);
    if (written && written->holds(number)) {
      return at;
    }
  }
  return std::nullopt;
}

// The value that a move of an immediate gave to the register.
Figure value_of(const Function& function, std::size_t index, int number) {
  const auto writer = writer_of(function, index, number);
  if (!writer) {
    return std::nullopt;
  }
  const auto& move = function.instructions[*writer];
  if (move.opcode != "MOV" && !move.opcode.starts_with("IMAD.MOV")) {
    return std::nullopt;
  }
  auto source = std::string_view(move.operands).substr(move.operands.rfind(' ') + 1);
  return source == "RZ" ? Figure(0) : take_immediate(source);
}

std::vector<const Function*> indirect_candidates(const Cubin& cubin, const Listing& listing,
                                                 const Function& caller) {
  const auto* calling = symbol_of(cubin, caller);
  std::vector<const Function*> candidates;
  for (const auto& function : listing.functions) {
    // In a whole program, ptxas copies into the kernel's section all that it might call.
    if (function.section == caller.section && function.symbol.starts_with('$')) {
      if (kind_of_callee(function.symbol) != CallKind::helper) {
        candidates.push_back(&function);
      }
    } else if (const auto* symbol = symbol_of(cubin, function);
               calling != nullptr && symbol != nullptr && !function.is_kernel &&
               std::ranges::count(calling->calls_signatures, symbol->address_taken_as) > 0) {
      candidates.push_back(&function);
    }
  }
  return candidates;
}

} // namespace

const Symbol* symbol_of(const Cubin& cubin, const Function& function) {
  const auto* named = cubin.find_symbol(function.symbol_in_cubin);
  if (named == nullptr || !named->has_namesake) {
    return named;
  }
  std::vector<const Symbol*> namesakes;
  for (const auto& symbol : cubin.symbols) {
    if (symbol.name == function.symbol_in_cubin && symbol.section != 0) {
      namesakes.push_back(&symbol);
    }
  }
  // A listing goes section by section.
  std::ranges::stable_sort(namesakes, {}, &Symbol::section);
  return function.namesakes_before < namesakes.size() ? namesakes[function.namesakes_before]
                                                      : nullptr;
}

const Section* constant_bank(const Cubin& cubin, const Function& function, std::int64_t bank) {
  constexpr std::string_view text = ".text";
  const auto owner = function.section.substr(std::min(text.size(), function.section.size()));
  const auto* own = cubin.find_section(fmt::format(".nv.constant{}{}", bank, owner));
  return own != nullptr ? own : cubin.find_section(fmt::format(".nv.constant{}", bank));
}

std::string callee_of(const Cubin& cubin, const Function& caller, std::size_t index) {
  const auto& call = caller.instructions[index];
  const auto through = registers_in(call.operands);
  const auto load = through.empty() ? std::nullopt : writer_of(caller, index, through[0]);
  const auto constant = load ? constant_operand(caller.instructions[*load].operands) : std::nullopt;
  const auto* bank = constant ? constant_bank(cubin, caller, constant->bank) : nullptr;
  if (bank == nullptr) {
    return call.call_target;
  }
  Figure base = 0;
  if (constant->indexed) {
    base = constant->index_register ? value_of(caller, *load, *constant->index_register)
                                    : std::nullopt;
  }
  if (!base) {
    return {};
  }
  const auto offset = static_cast<std::uint64_t>(*base + constant->offset);
  const auto entry = std::ranges::lower_bound(bank->relocations, offset, {}, &Relocation::offset);
  if (entry == bank->relocations.end() || entry->offset != offset) {
    return {};
  }
  // A defined function's address in a constant is only the first value of a function pointer.
  const auto& symbol = cubin.symbols[entry->symbol];
  return symbol.is_function && symbol.section == 0 ? std::string(symbol.name) : "";
}

std::vector<const Function*> reached_functions(const Cubin& cubin, const Listing& listing,
                                               const std::string& kernel_symbol) {
  std::vector<const Function*> reached{listing.find(kernel_symbol)};
  if (reached[0] == nullptr) {
    throw bad_input("the machine code holds no function " + kernel_symbol,
                    "Name the kernel by its mangled symbol.");
  }
  std::unordered_set<const Function*> seen{reached[0], nullptr};
  const auto reach = [&](const Function* function) {
    if (seen.insert(function).second) {
      reached.push_back(function);
    }
  };
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto& caller = *reached[next];
    bool calls_indirectly = false;
    for (std::size_t index = 0; index < caller.instructions.size(); ++index) {
      if (caller.instructions[index].is_call) {
        const auto callee = callee_of(cubin, caller, index);
        calls_indirectly |= callee.empty();
        reach(listing.find(callee));
      }
    }
    if (calls_indirectly) {
      std::ranges::for_each(indirect_candidates(cubin, listing, caller), reach);
    }
  }
  return reached;
}

} // namespace callcost
