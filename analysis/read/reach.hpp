#pragma once

#include "read/cubin.hpp"
#include "read/listing.hpp"

namespace callcost {

// The function's entry in the cubin's symbol table, or null.
const Symbol* symbol_of(const Cubin& cubin, const Function& function);

// The symbol that the call at this index goes to; empty if it is indirect. Whole-program code
// calls printf and malloc through a constant whose relocation names them.
std::string callee_of(const Cubin& cubin, const Function& caller, std::size_t index);

// The functions that an indirect call of this caller may reach.
std::vector<const Function*> indirect_candidates(const Cubin& cubin, const Listing& listing,
                                                 const Function& caller);

struct CallEdge {
  const Function* callee = nullptr;
  const Instruction* call = nullptr;
  bool is_indirect = false;
};

// The calls to functions that the listing holds. An indirect call goes to every possible target.
std::vector<CallEdge> calls_made_by(const Cubin& cubin, const Listing& listing,
                                    const Function& caller);

// The kernel, then what it reaches in the order of first call. Throws if the listing lacks it.
std::vector<const Function*> reached_functions(const Cubin& cubin, const Listing& listing,
                                               const std::string& kernel_symbol);

// The section behind c[bank] as this function sees it, or null.
const Section* constant_bank(const Cubin& cubin, const Function& function, std::int64_t bank);

} // namespace callcost
