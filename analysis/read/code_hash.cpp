#include "read/code_hash.hpp"

#include "model/architecture.hpp"
#include "model/error.hpp"
#include "read/operands.hpp"
#include "read/reach.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace callcost {
namespace {

class Hasher {
public:
  Hasher(const Cubin& cubin, const std::vector<const Function*>& reached) : cubin_(cubin) {
    for (const auto* function : reached) {
      number_of(symbol_of(cubin, *function));
    }
  }

  void add_function(const Function& function) {
    const auto* symbol = symbol_of(cubin_, function);
    if (symbol == nullptr) {
      throw bad_input("the listing of " + function.symbol + " is not of this cubin",
                      "Disassemble the same file again.");
    }
    if (function.instructions.empty()) {
      return;
    }
    add_instructions(cubin_.sections[symbol->section], function.instructions.front().address,
                     function.instructions.back().address);
    add(function.is_kernel ? static_cast<std::uint64_t>(symbol->registers.value_or(0)) : 0);
    for (const auto& instruction : function.instructions) {
      const auto constant = constant_operand(instruction.operands);
      // Bank 0 holds the launch's arguments.
      if (constant && constant->bank != 0) {
        add_constant(constant_bank(cubin_, function, constant->bank), *constant, instruction);
      }
    }
  }

  std::string finish() {
    // Data can name more data, so the list grows while it is read.
    for (std::size_t next = 0; next < data_.size(); ++next) {
      const auto& symbol = *data_[next];
      add_range(cubin_.sections[symbol.section], symbol.offset, symbol.size);
    }
    return fmt::format("{:016x}", state_);
  }

private:
  // FNV-1a.
  void add(std::string_view bytes) {
    for (const char byte : bytes) {
      state_ = (state_ ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }

  void add(std::uint64_t number) { add({reinterpret_cast<const char*>(&number), sizeof number}); }

  // Symbols count by the order in which the code first names them.
  std::uint64_t number_of(const Symbol* symbol) {
    const auto [entry, is_new] = numbers_.emplace(symbol, numbers_.size());
    // The strings of assert hold the source's path and the function's name.
    if (is_new && symbol != nullptr && !symbol->is_function && symbol->section != 0 &&
        symbol->name.find("$str") == std::string_view::npos &&
        symbol->name.find("__unnamed_") == std::string_view::npos) {
      data_.push_back(symbol);
    }
    return entry->second;
  }

  void add_range(const Section& section, std::uint64_t start, std::uint64_t size) {
    add(size);
    add(section.bytes.substr(std::min<std::uint64_t>(start, section.bytes.size()), size));
    auto entry = std::ranges::lower_bound(section.relocations, start, {}, &Relocation::offset);
    for (; entry != section.relocations.end() && entry->offset - start < size; ++entry) {
      const auto& target = cubin_.symbols[entry->symbol];
      add(entry->offset - start);
      add(entry->type);
      add(static_cast<std::uint64_t>(entry->addend));
      add(number_of(&target));
      add(target.section == 0 ? target.name : "");
    }
  }

  // Before sm_70 an instruction has 8 bytes, and the first word of each bundle schedules the rest.
  void add_instructions(const Section& section, std::uint64_t first, std::uint64_t last) {
    const auto arch = architecture_number(cubin_.arch).value_or(0);
    const std::uint64_t instruction_bytes = arch >= 70 ? 16 : 8;
    if (arch < 70) {
      const std::uint64_t bundle_bytes = arch >= 50 ? 32 : 64;
      add_range(section, first - first % bundle_bytes, instruction_bytes);
    }
    add_range(section, first, last + instruction_bytes - first);
  }

  // Only the constants that are read count, so that another kernel's do not change this one's hash.
  void add_constant(const Section* bank, const ConstantOperand& constant,
                    const Instruction& instruction) {
    if (bank == nullptr) {
      return;
    }
    if (!constant.indexed) {
      const bool is_double = instruction.opcode.starts_with('D') ||
                             instruction.opcode.find("64") != std::string::npos ||
                             instruction.opcode.find(".WIDE") != std::string::npos;
      add_range(*bank, static_cast<std::uint64_t>(constant.offset),
                static_cast<std::uint64_t>(std::max(access_bytes(instruction), is_double ? 8 : 4)));
    } else if (whole_banks_.insert(bank).second) {
      add_range(*bank, 0, bank->size);
    }
  }

  const Cubin& cubin_;
  std::uint64_t state_ = 0xcbf29ce484222325;
  std::map<const Symbol*, std::uint64_t> numbers_;
  std::vector<const Symbol*> data_;
  std::set<const Section*> whole_banks_;
};

} // namespace

std::string hash_code(const Cubin& cubin, const std::vector<const Function*>& reached) {
  Hasher hasher(cubin, reached);
  for (const auto* function : reached) {
    hasher.add_function(*function);
  }
  return hasher.finish();
}

} // namespace callcost
