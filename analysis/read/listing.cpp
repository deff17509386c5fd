#include "read/listing.hpp"

#include "read/scan.hpp"
#include "read/stack_use.hpp"
#include "read/symbol.hpp"

#include <utility>

namespace callcost {
namespace {

using namespace scan;

// "`(name)"
std::string_view label_in(std::string_view operands) {
  return take(operands, "`(") ? operands.substr(0, operands.rfind(')')) : "";
}

void read_call(Instruction& instruction) {
  const auto mnemonic = instruction.mnemonic();
  auto label = label_in(instruction.operands);
  const bool calls = mnemonic == "CALL" || mnemonic == "CAL" || mnemonic == "JCAL";
  const bool jumps = mnemonic == "BRA" || mnemonic == "JMP";
  // Before sm_70 a function may go by the label of its section, where it calls or repeats itself.
  const bool is_own_start = take(label, ".text.");
  // ptxas also branches within a function by CALL, and a jump to a function is a tail call.
  if (!label.starts_with(".L") && (calls || (jumps && !label.empty() && !is_own_start))) {
    instruction.is_call = true;
    instruction.call_target = label;
  }
}

// A section ends in a branch to itself, and NOPs up to its alignment.
void drop_padding(std::vector<Instruction>& instructions, std::string_view last_label,
                  std::size_t last_label_at) {
  while (!instructions.empty() && instructions.back().opcode == "NOP") {
    instructions.pop_back();
  }
  if (instructions.size() == last_label_at + 1 && instructions.back().opcode == "BRA" &&
      label_in(instructions.back().operands) == last_label) {
    instructions.pop_back();
  }
}

class ListingParser {
public:
  void take_line(std::string_view line) {
    if (take(line, "/*")) {
      take_instruction(line);
    } else if (take(line, ".section\t") || take(line, ".section ")) {
      end_function();
      section_ = trimmed(take_until(line, ','));
      check_name_length(section_);
    } else if (take(line, ".type") && line.ends_with(",@function")) {
      announced_ = trimmed(line.substr(0, line.rfind(',')));
      announced_kernel_ = false;
      announced_original_ = announced_;
    } else if (take(line, ".map_symbolname ")) {
      if (take_until(line, ' ') == announced_) {
        announced_original_ = trimmed(line);
      }
    } else if (line.starts_with(".other")) {
      announced_kernel_ |= contains(line, "STO_CUDA_ENTRY");
    } else if (line.ends_with(':')) {
      take_label(line.substr(0, line.size() - 1));
    }
  }

  Listing finish() {
    end_function();
    return std::move(listing_);
  }

private:
  void take_label(std::string_view label) {
    if (label != announced_) {
      next_label_ = label;
      return;
    }
    end_function();
    check_name_length(label);
    function_ = {std::string(label), std::string(section_), announced_kernel_,
                 std::string(announced_original_), namesakes_[announced_original_]++};
  }

  void take_instruction(std::string_view text) {
    const auto address = take_number(text, 16);
    if (!function_ || !address || !take(text, "*/")) {
      return;
    }
    text = trimmed(text.substr(0, text.rfind(';')), " \t{}");
    Instruction instruction{.address = static_cast<std::uint64_t>(*address)};
    if (text.starts_with('@')) {
      instruction.predicate = take_until(text, ' ');
    }
    instruction.opcode = take_until(text, ' ');
    instruction.operands = trimmed(text.substr(0, text.find("(*\"")));
    read_call(instruction);
    read_call_by_jump(instruction);
    if (!next_label_.empty()) {
      last_label_ = std::exchange(next_label_, {});
      last_label_at_ = function_->instructions.size();
    }
    function_->instructions.push_back(std::move(instruction));
  }

  // Before sm_70 a call through a pointer is the jump that a `switch` has, after a PRET that pushes
  // the return address.
  void read_call_by_jump(Instruction& instruction) {
    const auto mnemonic = instruction.mnemonic();
    if (mnemonic == "PRET") {
      has_return_address_ = true;
    } else if (mnemonic == "BRX" || mnemonic == "JMX") {
      instruction.is_call = std::exchange(has_return_address_, false);
    }
  }

  void end_function() {
    if (function_) {
      drop_padding(function_->instructions, last_label_, last_label_at_);
      classify_stack_use(*function_);
      listing_.index.emplace(function_->symbol, listing_.functions.size());
      listing_.functions.push_back(std::move(*function_));
    }
    function_.reset();
    has_return_address_ = false;
    last_label_ = next_label_ = {};
  }

  Listing listing_;
  std::optional<Function> function_;
  std::string_view section_;
  std::string_view announced_;
  std::string_view announced_original_;
  std::unordered_map<std::string_view, std::size_t> namesakes_;
  bool announced_kernel_ = false;
  bool has_return_address_ = false;
  std::string_view next_label_;
  std::string_view last_label_;
  std::size_t last_label_at_ = 0;
};

// The lines come from the cubin, since those that nvdisasm prints have the faults of ptxas's table.
void add_source_lines(const LineTable& lines, std::string_view generated_folder,
                      Function& function) {
  const LineRow* last = nullptr;
  for (auto& instruction : function.instructions) {
    const auto* row = lines.row_at(function.section, instruction.address);
    if (row == nullptr) {
      continue;
    }
    const bool is_new = std::exchange(last, row) != row && !generated_folder.empty();
    for (const auto* each = row; is_new && each != nullptr; each = each->inlined_at) {
      if (each->file != nullptr) {
        function.lines.emplace(*each->file, each->line);
      }
    }
    while (row->file != nullptr && row->inlined_at != nullptr &&
           is_generated(*row->file, generated_folder)) {
      row = row->inlined_at;
    }
    if (row->file != nullptr) {
      instruction.file = *row->file;
      instruction.line = row->line;
    }
  }
}

} // namespace

std::string_view Instruction::mnemonic() const {
  return std::string_view(opcode).substr(0, opcode.find('.'));
}

std::string Instruction::text() const {
  return (predicate.empty() ? "" : predicate + " ") + opcode + (operands.empty() ? "" : " ") +
         operands;
}

const Function* Listing::find(const std::string& symbol) const {
  const auto found = index.find(symbol);
  return found == index.end() ? nullptr : &functions[found->second];
}

Listing parse_listing(std::string_view text, const LineTable& lines,
                      std::string_view generated_folder) {
  ListingParser parser;
  while (!text.empty()) {
    parser.take_line(trimmed(take_until(text, '\n')));
  }
  auto listing = parser.finish();
  for (auto& function : listing.functions) {
    add_source_lines(lines, generated_folder, function);
  }
  return listing;
}

} // namespace callcost
