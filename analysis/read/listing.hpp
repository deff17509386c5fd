#pragma once

#include "model/function_lines.hpp"
#include "model/kernel.hpp"
#include "model/products.hpp"
#include "read/line_table.hpp"

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace callcost {

// What a load or store of local memory (LDL, STL) is for.
enum class StackUse {
  none,    // another instruction
  save,    // a callee keeps a caller's register, or gives it back
  spill,   // a value that found no register
  local,   // an array, an argument, or a variable whose address is taken
  unclear, // a spill or a local: the code does not tell which
};

struct Instruction {
  std::uint64_t address = 0; // within its section
  std::string predicate;     // "@!P0", or empty
  std::string opcode;        // with its modifiers: "STL.64"
  std::string operands;
  std::string file; // empty where the binary has no line information
  OptionalCount line;
  std::string call_target; // a direct call's symbol
  bool is_call = false;
  StackUse stack_use = StackUse::none;
  OptionalCount live_registers; // see read/inlining.hpp

  // "STL" of "STL.64".
  [[nodiscard]] std::string_view mnemonic() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::optional<std::string> known_file() const {
    return file.empty() ? std::nullopt : std::optional(file);
  }
};

struct Function {
  std::string symbol; // "$kernel$callee" for a kernel's own copy in a whole-program cubin
  std::string section;
  bool is_kernel = false;
  // Each unit of a link brings its own copy of a helper, and nvdisasm numbers their names. This is
  // the name in the cubin, and how many functions of that name come before this one.
  std::string symbol_in_cubin;
  std::size_t namesakes_before = 0;
  std::vector<Instruction> instructions; // without the padding after the last
  SourceLines lines;                     // only for a variant's listing
};

struct Listing {
  std::vector<Function> functions;
  std::unordered_map<std::string, std::size_t> index;

  [[nodiscard]] const Function* find(const std::string& symbol) const;
};

// `text` and `lines` are of one cubin. A variant's listing comes with the folder of its generated
// units. read/reach.hpp gives the functions that a kernel reaches.
Listing parse_listing(std::string_view text, const LineTable& lines,
                      std::string_view generated_folder = {});

} // namespace callcost
