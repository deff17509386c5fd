#pragma once

#include "read/listing.hpp"

#include <vector>

namespace callcost {

inline constexpr int register_file_size = 256;
inline constexpr int stack_pointer = 1; // R1

// A run of general registers: R4 and R5 for the R4 of a 64-bit load.
struct RegisterRange {
  int first = 0;
  int count = 1;

  [[nodiscard]] bool holds(int number) const { return number >= first && number < first + count; }
};

// The numbers of the general registers that the text names, in order. RZ and UR4 are none.
std::vector<int> registers_in(std::string_view operands);

std::optional<RegisterRange> written_registers(const Instruction& instruction);

// The index of the nearest instruction before `index` that writes the register.
std::optional<std::size_t> writer_of(const Function& function, std::size_t index, int number);

// MOV, or the IMAD that stands for one.
bool is_register_move(const Instruction& instruction);

// The bytes that a load or a store moves.
int access_bytes(const Instruction& instruction);

// "c[0x3][0x10]" or "c[0x4][R2+0x8]".
struct ConstantOperand {
  std::int64_t bank = 0;
  std::int64_t offset = 0;
  bool indexed = false;
  std::optional<int> index_register; // empty for a uniform one
};

std::optional<ConstantOperand> constant_operand(std::string_view operands);

// "0x10" or "-0x10".
OptionalCount take_immediate(std::string_view& text);

} // namespace callcost
