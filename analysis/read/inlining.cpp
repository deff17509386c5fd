#include "read/inlining.hpp"

#include "read/reach.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <algorithm>
#include <utility>

namespace callcost {
namespace {

// One copy of a function: its own machine code, or a place at which it was inlined.
struct Copy {
  std::string function;
  std::size_t parent = 0;        // its own index, where it is not inlined
  const LineRow* call = nullptr; // null where it is not inlined
  std::map<std::tuple<std::string_view, const std::string*, std::int64_t>, std::size_t> inlined;
  std::int64_t instructions = 0; // with those inlined into it, as the live registers are
  OptionalCount live_registers;
  const LineRow* at_peak = nullptr; // its own line, where that many are live
};

// At a call or a return, nvdisasm takes every register that the other side might use for live.
OptionalCount live_at(const Instruction& instruction) {
  return instruction.is_call || instruction.mnemonic() == "RET" ? std::nullopt
                                                                : instruction.live_registers;
}

SourcePlace place_of(const std::string& function, const LineRow* row) {
  return row == nullptr || row->file == nullptr ? SourcePlace{function}
                                                : SourcePlace{function, *row->file, row->line};
}

std::string name_of(const LineRow& inlined) {
  const auto file = inlined.file != nullptr ? *inlined.file : "";
  return inlined.function.empty() ? "[a function of " + file.substr(file.rfind('/') + 1) + "]"
                                  : stable_name(inlined.function);
}

class CopyTree {
public:
  explicit CopyTree(const LineTable& lines) : lines_(lines) {}

  void add(const Function& function) {
    const auto root = copies_.size();
    copies_.push_back({stable_name(function.symbol), root});
    for (const auto& instruction : function.instructions) {
      const auto* row = lines_.row_at(function.section, instruction.address);
      for (auto index = copy_of(row, root);; index = copies_[index].parent) {
        auto& copy = copies_[index];
        ++copy.instructions;
        if (live_at(instruction) > copy.live_registers || copy.at_peak == nullptr) {
          copy.live_registers = std::max(copy.live_registers, live_at(instruction));
          copy.at_peak = row;
        }
        if (index == root) {
          break;
        }
        row = row->inlined_at;
      }
    }
  }

  // The kernel is left out, since its figures are the totals.
  [[nodiscard]] std::vector<InlinedFunction> functions() const {
    std::map<std::string, InlinedFunction> by_name;
    for (std::size_t index = 1; index < copies_.size(); ++index) {
      const auto& copy = copies_[index];
      auto& sum = by_name[copy.function];
      if (++sum.copies == 1 || copy.live_registers > sum.live_registers) {
        sum.peak = place_of(copy.function, copy.at_peak);
        sum.live_registers = copy.live_registers;
      }
      sum.is_called |= copy.call == nullptr;
      sum.instructions += is_inside_namesake(index) ? 0 : copy.instructions;
    }
    std::vector<InlinedFunction> all;
    all.reserve(by_name.size());
    for (auto& [name, function] : by_name) {
      all.push_back(std::move(function));
    }
    std::ranges::stable_sort(all, std::greater(), &InlinedFunction::instructions);
    return all;
  }

  [[nodiscard]] std::vector<InlineNode> nodes() const {
    std::vector<std::size_t> roots;
    for (std::size_t index = 0; index < copies_.size(); ++index) {
      if (copies_[index].parent == index) {
        roots.push_back(index);
      }
    }
    // Depth first, with a stack of its own, since a damaged table can nest to any depth.
    std::vector<InlineNode> nodes;
    for (auto waiting = merged(roots, 0); !waiting.empty();) {
      const auto [node, children] = std::move(waiting.back());
      waiting.pop_back();
      nodes.push_back(node);
      std::ranges::move(merged(children, node.depth + 1), std::back_inserter(waiting));
    }
    return nodes;
  }

  // The functions in which that one has most registers live, from itself inwards.
  [[nodiscard]] std::pair<OptionalCount, std::vector<SourcePlace>>
  peak_in(const std::string& name) const {
    std::vector<SourcePlace> chain;
    auto copy = std::ranges::find_if(
        copies_, [&](const Copy& each) { return each.call == nullptr && each.function == name; });
    if (copy == copies_.end() || !copy->live_registers) {
      return {};
    }
    const auto most = copy->live_registers;
    for (const Copy* inner = &*copy; inner != nullptr;) {
      const auto* outer = std::exchange(inner, nullptr);
      for (const auto& [key, index] : outer->inlined) {
        inner = inner == nullptr && copies_[index].live_registers == most ? &copies_[index] : inner;
      }
      chain.push_back(place_of(outer->function, inner != nullptr ? inner->call : outer->at_peak));
    }
    return {most, chain};
  }

private:
  using Group = std::pair<InlineNode, std::vector<std::size_t>>; // with the copies inlined into it

  std::size_t copy_of(const LineRow* row, std::size_t root) {
    std::vector<const LineRow*> chain;
    for (; row != nullptr && row->inlined_at != nullptr; row = row->inlined_at) {
      chain.push_back(row);
    }
    auto index = root;
    for (; !chain.empty(); chain.pop_back()) {
      const auto function = chain.back()->function;
      const auto* call = chain.back()->inlined_at;
      const auto [entry, is_new] =
          copies_[index].inlined.try_emplace({function, call->file, call->line}, copies_.size());
      const auto parent = std::exchange(index, entry->second);
      if (is_new) {
        copies_.push_back({name_of(*chain.back()), parent, call});
      }
    }
    return index;
  }

  // Such a copy's instructions are among those of the outer one.
  [[nodiscard]] bool is_inside_namesake(std::size_t index) const {
    for (auto outer = index; copies_[outer].parent != outer;) {
      outer = copies_[outer].parent;
      if (outer != 0 && copies_[outer].function == copies_[index].function) {
        return true;
      }
    }
    return false;
  }

  // Joins the copies of each function. The largest group is last.
  [[nodiscard]] std::vector<Group> merged(const std::vector<std::size_t>& siblings,
                                          std::int64_t depth) const {
    std::map<std::string, Group> by_name;
    for (const auto index : siblings) {
      const auto& copy = copies_[index];
      auto& [node, children] = by_name[copy.function];
      node = {copy.function, depth, node.instructions + copy.instructions};
      for (const auto& [key, child] : copy.inlined) {
        children.push_back(child);
      }
    }
    std::vector<Group> groups;
    groups.reserve(by_name.size());
    for (auto& [name, group] : by_name) {
      groups.push_back(std::move(group));
    }
    // The kernel is drawn first, whatever its size.
    std::ranges::stable_sort(groups, {}, [&](const Group& group) {
      return std::pair(depth == 0 && group.first.function == copies_[0].function,
                       group.first.instructions);
    });
    return groups;
  }

  const LineTable& lines_;
  std::deque<Copy> copies_; // the kernel first
};

} // namespace

void add_live_registers(std::string_view text, Listing& listing) {
  std::map<std::pair<std::string_view, std::uint64_t>, Instruction*> by_place;
  for (auto& function : listing.functions) {
    for (auto& instruction : function.instructions) {
      by_place[{function.section, instruction.address}] = &instruction;
    }
  }
  // "/*0010*/ S2R R3, SR_TID.X ; // | 3 | | | |", where the first column is that of the registers.
  for (std::string_view section; !text.empty();) {
    auto line = scan::trimmed(scan::take_until(text, '\n'));
    if (scan::take(line, ".section\t") || scan::take(line, ".section ")) {
      section = scan::trimmed(scan::take_until(line, ','));
      continue;
    }
    const auto address = scan::take(line, "/*") ? scan::take_number(line, 16) : std::nullopt;
    const auto columns = line.rfind("// |");
    const auto found = by_place.find({section, address.value_or(0)});
    if (address && columns != scan::nowhere && found != by_place.end()) {
      line = scan::trimmed(line.substr(columns + 4));
      found->second->live_registers = scan::take_number(line).value_or(0);
    }
  }
}

std::optional<Inlining> read_inlining(const Cubin& cubin, const Listing& listing,
                                      const LineTable& lines, const Kernel& kernel) {
  const auto reached = reached_functions(cubin, listing, kernel.symbol);
  if (std::ranges::none_of(reached[0]->instructions, [&](const Instruction& instruction) {
        return lines.row_at(reached[0]->section, instruction.address) != nullptr;
      })) {
    return std::nullopt;
  }
  CopyTree tree(lines);
  for (const auto* function : reached) {
    tree.add(*function);
  }
  auto [live_registers, peak] = tree.peak_in(kernel.code.value().registers_set_by.value_or(""));
  return Inlining{tree.functions(), tree.nodes(), live_registers, std::move(peak)};
}

} // namespace callcost
