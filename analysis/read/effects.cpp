#include "read/effects.hpp"

#include "read/scan.hpp"

namespace callcost {
namespace {

bool polls(const Instruction& instruction) {
  const auto mnemonic = instruction.mnemonic();
  if (mnemonic == "ATOM" || mnemonic == "ATOMG") {
    // One whose result is unused writes it to the zero register.
    return !instruction.operands.starts_with("PT, RZ,") && !instruction.operands.starts_with("RZ,");
  }
  // Before Volta a volatile load is .CV, and one that passes the L1 cache is .CG.
  const auto has = [&](auto... parts) {
    return (scan::contains(instruction.opcode, parts) || ...);
  };
  return (mnemonic == "LD" || mnemonic == "LDG") &&
         has(".STRONG.GPU", ".STRONG.SYS", ".MMIO", ".CV", ".CG");
}

} // namespace

Effects effects_of(const std::vector<const Function*>& reached) {
  Effects effects;
  for (const auto* function : reached) {
    for (const auto& instruction : function->instructions) {
      effects.polls |= polls(instruction);
      effects.writes_surface |= scan::is_among(instruction.mnemonic(), {"SUST", "SUATOM", "SURED"});
    }
  }
  return effects;
}

} // namespace callcost
