#include "read/stack_depth.hpp"

#include "read/operands.hpp"
#include "read/reach.hpp"
#include "read/symbol.hpp"

#include <algorithm>
#include <unordered_map>

namespace callcost {
namespace {

using Cause = UnboundedStack::Cause;

struct StackFrame {
  std::int64_t bytes = 0;
  const Instruction* allocation =
      nullptr; // lowers the stack pointer by an amount known at run time
};

OptionalCount last_immediate(std::string_view operands) {
  const auto at = operands.rfind("0x");
  if (at == std::string_view::npos) {
    return std::nullopt;
  }
  operands.remove_prefix(at > 0 && operands[at - 1] == '-' ? at - 1 : at);
  return take_immediate(operands);
}

// A function that aligns its frame keeps the old stack pointer in a register, and moves it back.
bool restores_stack_pointer(const Function& function, std::size_t index, int source) {
  const auto writer = writer_of(function, index, source);
  return !writer || is_register_move(function.instructions[*writer]) ||
         function.instructions[*writer].mnemonic() == "LDL";
}

StackFrame frame_of(const Function& function) {
  StackFrame frame;
  for (std::size_t index = 0; index < function.instructions.size(); ++index) {
    const auto& instruction = function.instructions[index];
    const auto written = written_registers(instruction);
    if (!written || written->first != stack_pointer) {
      continue;
    }
    const auto named = registers_in(instruction.operands);
    const bool reads_constant = constant_operand(instruction.operands).has_value();
    const bool has_variable =
        named.size() > 2 || reads_constant || instruction.operands.find("UR") != std::string::npos;
    if (named.size() == 1 || instruction.mnemonic() == "LDL") {
      continue; // a kernel loads its stack pointer
    }
    if (!has_variable && named[1] == stack_pointer) {
      const bool aligns = instruction.mnemonic().starts_with("LOP");
      const auto step = aligns ? 0 : last_immediate(instruction.operands).value_or(0);
      frame.bytes += std::max<std::int64_t>(0, -step);
    } else if (has_variable || instruction.mnemonic().starts_with("LOP") ||
               !restores_stack_pointer(function, index, named[1])) {
      frame.allocation = frame.allocation != nullptr ? frame.allocation : &instruction;
    }
  }
  return frame;
}

UnboundedStack caused_by(Cause cause, const Function& function, const Instruction& instruction) {
  return {.cause = cause,
          .function = stable_name(function.symbol),
          .file = instruction.known_file(),
          .line = instruction.line};
}

// The walk keeps a list of its own, since a chain of calls may be deeper than this program's stack.
class StackWalk {
public:
  StackWalk(const Cubin& cubin, const Listing& listing) : cubin_(cubin), listing_(listing) {}

  // The deepest chain of frames that enters no function twice.
  std::int64_t depth_from(const Function& kernel) {
    enter(kernel);
    while (!path_.empty()) {
      auto& step = path_.back();
      if (step.next == step.edges.size()) {
        leave();
      } else {
        follow(step.edges[step.next++]);
      }
    }
    return *depths_.at(&kernel);
  }

  std::optional<UnboundedStack> found;

private:
  struct Step {
    const Function* function = nullptr;
    std::int64_t frame_bytes = 0;
    std::vector<CallEdge> edges;
    std::size_t next = 0;
    std::int64_t deepest_callee = 0;
  };

  void enter(const Function& function) {
    const auto frame = frame_of(function);
    if (frame.allocation != nullptr && !found) {
      found = caused_by(Cause::alloca_call, function, *frame.allocation);
    }
    depths_[&function] = std::nullopt;
    path_.push_back({&function, frame.bytes, calls_made_by(cubin_, listing_, function)});
  }

  void follow(CallEdge edge) {
    const auto known = depths_.find(edge.callee);
    if (known == depths_.end()) {
      enter(*edge.callee);
    } else if (known->second) {
      path_.back().deepest_callee = std::max(path_.back().deepest_callee, *known->second);
    } else if (!found) {
      found = caused_by(edge.is_indirect ? Cause::indirect_call : Cause::recursion,
                        *path_.back().function, *edge.call);
      found->callee = stable_name(edge.callee->symbol);
    }
  }

  void leave() {
    const auto depth = path_.back().frame_bytes + path_.back().deepest_callee;
    depths_[path_.back().function] = depth;
    path_.pop_back();
    if (!path_.empty()) {
      path_.back().deepest_callee = std::max(path_.back().deepest_callee, depth);
    }
  }

  const Cubin& cubin_;
  const Listing& listing_;
  std::vector<Step> path_;
  std::unordered_map<const Function*, OptionalCount>
      depths_; // empty while the function is on the path
};

} // namespace

std::optional<UnboundedStack> find_unbounded_stack(const Cubin& cubin, const Listing& listing,
                                                   const std::string& kernel_symbol) {
  const auto& kernel = *reached_functions(cubin, listing, kernel_symbol).front();
  StackWalk walk(cubin, listing);
  const auto depth = walk.depth_from(kernel);
  const auto* symbol = symbol_of(cubin, kernel);
  const auto stated = symbol != nullptr ? symbol->stack_bytes : std::nullopt;
  // Until the link, a cubin states only the kernel's own frame.
  if (!walk.found && (!stated || (depth > *stated && !cubin.relocatable))) {
    walk.found.emplace();
  }
  if (walk.found) {
    walk.found->at_least_bytes = depth;
  }
  return walk.found;
}

} // namespace callcost
