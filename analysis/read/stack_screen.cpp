#include "read/stack_screen.hpp"

#include "model/architecture.hpp"
#include "read/operands.hpp"

#include <algorithm>
#include <cstring>

namespace callcost {
namespace {

// What a section's instructions do to the stack pointer.
struct StackMoves {
  std::int64_t lowered_bytes = 0; // by constants, all together
  std::int64_t lowerings = 0;
  std::int64_t other_writes = 0;

  void add_step(std::uint64_t field) {
    const auto step = static_cast<std::int32_t>(field);
    lowered_bytes -= std::min<std::int64_t>(step, 0);
    lowerings += step < 0 ? 1 : 0;
  }
};

std::uint64_t word_at(std::string_view code, std::size_t at) {
  std::uint64_t word = 0;
  std::memcpy(&word, &code[at], sizeof word);
  return word;
}

std::uint64_t bits(std::uint64_t word, unsigned first, unsigned count) {
  return (word >> first) & ((std::uint64_t{1} << count) - 1);
}

// From sm_70 on: the opcode in bits 0 to 11, the destination in 16 to 23, the first source in 24 to
// 31 and a constant in 32 to 63.
StackMoves moves_in_wide_code(std::string_view code) {
  constexpr std::uint64_t iadd3 = 0x810;
  constexpr std::uint64_t viadd = 0x836;
  constexpr std::uint64_t zero_register = 0xff;
  StackMoves moves;
  for (std::size_t at = 0; at + 16 <= code.size(); at += 16) {
    const auto word = word_at(code, at);
    const auto opcode = bits(word, 0, 12);
    // Branches and barriers keep something else where others have their destination.
    if (bits(word, 16, 8) != stack_pointer || bits(opcode, 5, 4) == 0xa) {
      continue;
    }
    const bool adds_constant =
        opcode == viadd || (opcode == iadd3 && bits(word_at(code, at + 8), 0, 8) == zero_register);
    if (adds_constant && bits(word, 24, 8) == stack_pointer) {
      moves.add_step(bits(word, 32, 32));
    } else {
      ++moves.other_writes;
    }
  }
  return moves;
}

// sm_50 to sm_62: the destination in bits 0 to 7, the first source in 8 to 15 and a constant in 20
// to 51. Every fourth word schedules the three after it.
StackMoves moves_in_narrow_code(std::string_view code) {
  constexpr std::uint64_t iadd32i = 0x1c0;
  StackMoves moves;
  for (std::size_t at = 0; at + 8 <= code.size(); at += 8) {
    const auto word = word_at(code, at);
    if (at % 32 == 0 || bits(word, 0, 8) != stack_pointer) {
      continue;
    }
    if (bits(word, 52, 12) == iadd32i && bits(word, 8, 8) == stack_pointer) {
      moves.add_step(bits(word, 20, 32));
    } else {
      ++moves.other_writes;
    }
  }
  return moves;
}

} // namespace

std::unordered_set<std::string_view> kernels_with_doubtful_stack(const Cubin& cubin) {
  const auto arch = architecture_number(cubin.arch).value_or(0);
  const auto moves_in = arch >= 70 ? moves_in_wide_code : moves_in_narrow_code;
  std::vector<bool> holds_kernel(cubin.sections.size());
  std::vector<bool> holds_callee(cubin.sections.size());
  for (const auto& symbol : cubin.symbols) {
    if (symbol.is_function && symbol.section != 0) {
      (symbol.is_kernel ? holds_kernel : holds_callee)[symbol.section] = true;
    }
  }
  // A separately compiled function has a section of its own, and any kernel that calls may reach
  // it.
  bool has_doubtful_callee = false;
  for (std::size_t index = 0; index < cubin.sections.size() && arch >= 50; ++index) {
    if (holds_callee[index] && !holds_kernel[index]) {
      const auto moves = moves_in(cubin.sections[index].bytes);
      has_doubtful_callee |= moves.other_writes > 0 || moves.lowerings > 1;
    }
  }
  const auto is_doubtful = [&](const Symbol& kernel) {
    if (arch < 50) {
      return static_cast<bool>(holds_callee[kernel.section]); // no alloca yet, and another encoding
    }
    const auto moves = moves_in(cubin.sections[kernel.section].bytes);
    // The one write that every kernel has loads its stack pointer.
    return moves.other_writes > 1 || moves.lowered_bytes > kernel.stack_bytes ||
           (has_doubtful_callee && makes_calls(cubin, kernel));
  };
  std::unordered_set<std::string_view> doubtful;
  for (const auto& symbol : cubin.symbols) {
    if (symbol.is_kernel && (!symbol.stack_bytes || is_doubtful(symbol))) {
      doubtful.insert(symbol.name);
    }
  }
  return doubtful;
}

} // namespace callcost
