#include "read/stack_use.hpp"

#include "read/operands.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <bitset>
#include <limits>
#include <map>
#include <utility>

// ptxas lays a frame out as outgoing arguments, then variables, then saves and spills. It reaches
// the last two only at fixed offsets from the stack pointer.

namespace callcost {
namespace {

using namespace scan;

constexpr std::int64_t word_bytes = 4;

struct Access {
  Instruction* instruction = nullptr;
  std::int64_t offset = 0;
  bool is_store = false;
  std::optional<int> data_register;
};

struct Slot {
  bool stored = false;
  bool loaded = false;
  bool has_last_use = false;        // LDL.LU, which ptxas gives only to what it spilled itself
  std::optional<int> kept_register; // that was stored while it still held the caller's value
  bool restored = false;
};

struct Frame {
  std::vector<Access> accesses;
  std::map<std::int64_t, Slot> slots;
  std::optional<std::int64_t> highest_address_taken;
  bool passes_arguments = false; // or may: it calls something other than a helper
};

struct Landmarks {
  std::int64_t first_own = std::numeric_limits<std::int64_t>::max(); // ptxas's slots start here
  std::int64_t last_variable = -1;
  bool spills = false;
};

std::optional<Access> fixed_access(Instruction& instruction) {
  std::string_view operands = instruction.operands;
  const auto open = operands.rfind('[');
  auto address = operands.substr(open + 1);
  if (open == nowhere || !take(address, "R1")) {
    return std::nullopt;
  }
  const auto offset = take(address, "+") ? take_immediate(address) : OptionalCount(0);
  if (!offset || !take(address, "]")) {
    return std::nullopt;
  }
  const bool is_store = instruction.mnemonic() == "STL";
  const auto data = registers_in(is_store ? address : operands.substr(0, open));
  return Access{&instruction, *offset, is_store,
                data.empty() ? std::nullopt : std::optional(data[0])};
}

// R4 to R15 carry arguments and results, and a callee may overwrite them.
bool is_callee_saved(int number) { return number == 2 || number >= 16; }

void record(Frame& frame, const Access& access, const std::bitset<register_file_size>& changed) {
  frame.accesses.push_back(access);
  for (int word = 0; word < std::max(1, access_bytes(*access.instruction) / 4); ++word) {
    auto& slot = frame.slots[access.offset + word * word_bytes];
    const int number = access.data_register ? *access.data_register + word : register_file_size;
    if (!access.is_store) {
      slot.loaded = true;
      slot.has_last_use |= contains(access.instruction->opcode, ".LU");
      slot.restored |= slot.kept_register == number;
    } else if (!std::exchange(slot.stored, true) && number < register_file_size &&
               is_callee_saved(number) && !changed[static_cast<std::size_t>(number)]) {
      slot.kept_register = number;
    }
  }
}

// The offset in "IADD3 R4, R1, 0x10, RZ". In "IMAD R4, R0, 0x4, R1" the number is a factor.
std::int64_t offset_taken(const Instruction& instruction) {
  std::string_view operands = instruction.operands;
  const auto at = operands.find("R1, 0x");
  if (at == nowhere || instruction.mnemonic() == "IMAD") {
    return 0;
  }
  operands.remove_prefix(at + 4);
  return take_immediate(operands).value_or(0);
}

Frame survey(Function& function) {
  Frame frame;
  std::bitset<register_file_size> changed;
  if (function.is_kernel) {
    changed.set();
  }
  for (auto& instruction : function.instructions) {
    const bool is_local = instruction.mnemonic() == "STL" || instruction.mnemonic() == "LDL";
    const auto access = is_local ? fixed_access(instruction) : std::nullopt;
    const auto written = written_registers(instruction);
    frame.passes_arguments |=
        instruction.is_call && kind_of_callee(instruction.call_target) != CallKind::helper;
    instruction.stack_use = is_local ? StackUse::local : StackUse::none;
    if (access) {
      record(frame, *access, changed);
    } else if ((!written || written->first != stack_pointer) &&
               std::ranges::count(registers_in(instruction.operands), stack_pointer) > 0) {
      frame.highest_address_taken =
          std::max(frame.highest_address_taken.value_or(0), offset_taken(instruction));
    }
    for (int word = 0; written && word < written->count; ++word) {
      changed.set(
          static_cast<std::size_t>(std::min(written->first + word, register_file_size - 1)));
    }
  }
  return frame;
}

// ptxas may store a value that it never loads again, so a slot that is only stored is an argument
// or a variable for certain only in a frame with no spill.
StackUse use_of(const Frame& frame, std::int64_t offset, const Landmarks& landmarks) {
  const auto& slot = frame.slots.at(offset);
  if (slot.restored) {
    return StackUse::save;
  }
  if (!slot.stored) {
    return StackUse::local;
  }
  if (offset >= landmarks.first_own ||
      (!frame.highest_address_taken && (slot.loaded || !frame.passes_arguments))) {
    return StackUse::spill;
  }
  if (offset <= frame.highest_address_taken) {
    return StackUse::local;
  }
  return landmarks.spills || (slot.loaded && offset > landmarks.last_variable) ? StackUse::unclear
                                                                               : StackUse::local;
}

Landmarks landmarks_of(const Frame& frame) {
  Landmarks landmarks;
  for (const auto& [offset, slot] : frame.slots) {
    const bool spilled = slot.stored && !slot.restored &&
                         (slot.has_last_use || (slot.loaded && !frame.highest_address_taken));
    landmarks.spills |= spilled;
    if (spilled || slot.restored) {
      landmarks.first_own = std::min(landmarks.first_own, offset);
    } else if (slot.stored != slot.loaded && offset < landmarks.first_own) {
      landmarks.last_variable = offset;
    }
  }
  return landmarks;
}

} // namespace

void classify_stack_use(Function& function) {
  const auto frame = survey(function);
  const auto landmarks = landmarks_of(frame);
  for (const auto& access : frame.accesses) {
    access.instruction->stack_use = use_of(frame, access.offset, landmarks);
  }
}

} // namespace callcost
