#include "read/reach.hpp"

#include "model/error.hpp"
#include "read/operands.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace callcost {
namespace {

// The value that a move of an immediate gave to the register.
OptionalCount value_of(const Function& function, std::size_t index, int number) {
  const auto writer = writer_of(function, index, number);
  if (!writer) {
    return std::nullopt;
  }
  const auto& move = function.instructions[*writer];
  if (!is_register_move(move)) {
    return std::nullopt;
  }
  auto source = std::string_view(move.operands).substr(move.operands.rfind(' ') + 1);
  return source == "RZ" ? OptionalCount(0) : take_immediate(source);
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
  OptionalCount base = 0;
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

std::vector<CallEdge> calls_made_by(const Cubin& cubin, const Listing& listing,
                                    const Function& caller) {
  std::vector<CallEdge> edges;
  const Instruction* first_indirect = nullptr;
  for (std::size_t index = 0; index < caller.instructions.size(); ++index) {
    const auto& call = caller.instructions[index];
    if (!call.is_call) {
      continue;
    }
    const auto symbol = callee_of(cubin, caller, index);
    if (const auto* callee = listing.find(symbol)) {
      edges.push_back({callee, &call});
    } else if (symbol.empty() && first_indirect == nullptr) {
      first_indirect = &call;
    }
  }
  if (first_indirect != nullptr) {
    for (const auto* callee : indirect_candidates(cubin, listing, caller)) {
      edges.push_back({callee, first_indirect, true});
    }
  }
  return edges;
}

std::vector<const Function*> reached_functions(const Cubin& cubin, const Listing& listing,
                                               const std::string& kernel_symbol) {
  std::vector<const Function*> reached{listing.find(kernel_symbol)};
  if (reached[0] == nullptr) {
    throw bad_input("the machine code holds no function " + kernel_symbol,
                    "Name the kernel by its mangled symbol.");
  }
  std::unordered_set<const Function*> seen{reached[0]};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const auto& edge : calls_made_by(cubin, listing, *reached[next])) {
      if (seen.insert(edge.callee).second) {
        reached.push_back(edge.callee);
      }
    }
  }
  return reached;
}

} // namespace callcost
