#pragma once

#include "inspect/budget.hpp"
#include "inspect/gate.hpp"

namespace callcost {

// A kernel is held to every allowance that it matches. `launch` serves where the budget has none.
GateResult check_budget(const Budget& budget, const Inventory& inventory, const Launch& launch);

// Whether the budget bounds something of this kernel that a binary shows only when disassembled.
bool needs_machine_code(const Budget& budget, const Entry& entry);

} // namespace callcost
