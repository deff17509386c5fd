#include "read/operands.hpp"

#include "read/scan.hpp"

namespace callcost {

using namespace scan;

std::vector<int> registers_in(std::string_view operands) {
  // A symbol may be named R2 as well.
  operands = operands.substr(0, operands.find_first_of("`("));
  std::vector<int> numbers;
  while (!operands.empty()) {
    auto word = take_while(operands, is_word);
    const auto number = take(word, "R") ? take_number(word) : std::nullopt;
    if (number && word.empty() && *number < register_file_size) {
      numbers.push_back(static_cast<int>(*number));
    }
    take_while(operands, [](char letter) { return !is_word(letter); });
  }
  return numbers;
}

int access_bytes(const Instruction& instruction) {
  for (const auto& [modifier, bytes] : {std::pair{".256", 32},
                                        {".128", 16},
                                        {".64", 8},
                                        {".U16", 2},
                                        {".S16", 2},
                                        {".U8", 1},
                                        {".S8", 1}}) {
    if (contains(instruction.opcode, modifier)) {
      return bytes;
    }
  }
  return 4;
}

std::optional<RegisterRange> written_registers(const Instruction& instruction) {
  const auto mnemonic = instruction.mnemonic();
  if (instruction.is_call || mnemonic == "RET" || mnemonic == "BRX" || mnemonic == "JMX" ||
      mnemonic == "WARPSYNC") {
    return std::nullopt;
  }
  std::string_view rest = instruction.operands;
  auto first = take_until(rest, ',');
  // These instructions write a predicate first, and a register second.
  if (first.starts_with('P') && (mnemonic == "LOP3" || mnemonic == "LOP" || mnemonic == "LEA" ||
                                 mnemonic == "SHFL" || mnemonic.starts_with("ATOM"))) {
    first = trimmed(take_until(rest, ','));
  }
  const auto named = first.starts_with('R') ? registers_in(first) : std::vector<int>();
  if (named.empty()) {
    return std::nullopt;
  }
  const bool is_pair = contains(instruction.opcode, ".WIDE") || mnemonic == "DADD" ||
                       mnemonic == "DMUL" || mnemonic == "DFMA" || mnemonic == "LEPC" ||
                       instruction.opcode == "CS2R" || instruction.opcode.starts_with("F2F.F64") ||
                       instruction.opcode.starts_with("I2F.F64");
  return RegisterRange{named[0], is_pair ? 2 : std::max(1, access_bytes(instruction) / 4)};
}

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

bool is_register_move(const Instruction& instruction) {
  return instruction.opcode == "MOV" || instruction.opcode == "MOV32I" ||
         instruction.opcode.starts_with("IMAD.MOV");
}

OptionalCount take_immediate(std::string_view& text) {
  const bool negative = take(text, "-");
  const auto number = take(text, "0x") ? take_number(text, 16) : std::nullopt;
  if (!number) {
    return std::nullopt;
  }
  // VIADD spells -0x40 as 0xffffffc0.
  return negative ? -*number : static_cast<std::int32_t>(*number);
}

std::optional<ConstantOperand> constant_operand(std::string_view operands) {
  const auto at = operands.find("c[0x");
  if (at == nowhere) {
    return std::nullopt;
  }
  operands.remove_prefix(at + 2);
  const auto bank = take_immediate(operands);
  if (!bank || !(take(operands, "][") || take(operands, "] ["))) {
    return std::nullopt;
  }
  ConstantOperand constant{.bank = *bank};
  auto address = take_until(operands, ']');
  if (address.starts_with('R') || address.starts_with('U')) {
    const auto index = take_until(address, '+');
    const auto named = registers_in(index);
    constant.indexed = index != "RZ" && index != "URZ";
    constant.index_register = named.empty() ? std::nullopt : std::optional(named[0]);
  }
  const auto offset = address.empty() ? OptionalCount(0) : take_immediate(address);
  constant.offset = offset.value_or(0);
  constant.indexed |= !offset;
  return constant;
}

} // namespace callcost
