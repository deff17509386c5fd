#include "tools/long_names.hpp"

#include "read/scan.hpp"
#include "read/symbol.hpp"
#include "system/process.hpp"

#include <algorithm>
#include <chrono>
#include <map>

namespace callcost {
namespace {

using Uses = std::map<std::string, std::vector<std::string*>>;

Uses long_symbols(std::vector<Entry>& entries) {
  Uses uses;
  const auto consider = [&](std::string& name) {
    // A name must be all word characters, so that c++filt reads it as one symbol and not as an
    // option.
    if (name.size() > longest_for_the_runtime && name.starts_with("_Z") &&
        std::ranges::all_of(name, scan::is_word)) {
      uses[name].push_back(&name);
    }
  };
  for (auto& entry : entries) {
    consider(entry.kernel.name);
    if (auto& stack = entry.kernel.unbounded_stack) {
      for (auto* name : {&stack->function, &stack->callee}) {
        if (*name) {
          consider(**name);
        }
      }
    }
    if (auto& code = entry.kernel.code) {
      if (code->registers_set_by) {
        consider(*code->registers_set_by);
      }
      for (auto& call : code->calls) {
        consider(call.caller);
        std::ranges::for_each(call.targets, consider);
        if (call.callee) {
          consider(*call.callee);
        }
      }
      for (auto& spill : code->spills) {
        consider(spill.function);
      }
      std::ranges::for_each(code->stack_accesses, consider, &StackAccess::function);
    }
    if (auto& inlining = entry.kernel.inlining) {
      for (auto& function : inlining->functions) {
        consider(function.peak.function);
      }
      std::ranges::for_each(inlining->tree, consider, &InlineNode::function);
      std::ranges::for_each(inlining->peak, consider, &SourcePlace::function);
    }
  }
  return uses;
}

} // namespace

void demangle_long_names(std::vector<Entry>& entries) {
  const auto uses = long_symbols(entries);
  if (uses.empty()) {
    return;
  }
  std::string symbols;
  for (const auto& [symbol, places] : uses) {
    symbols += symbol + "\n";
  }
  const TemporaryFolder folder;
  write_file(folder.path() / "symbols", symbols);
  auto next = uses.begin();
  const auto take_name = [&](std::string_view name) {
    if (next == uses.end()) {
      return;
    }
    if (name.size() <= max_name_bytes) {
      for (auto* place : next->second) {
        *place = without_internal_namespace(std::string(name));
      }
    }
    ++next;
  };
  run_process({.arguments = {"c++filt", "--no-recurse-limit", "@symbols"},
               .folder = folder.path(),
               .on_output = by_lines(take_name),
               .silence_limit = std::chrono::seconds(2)});
}

std::vector<Entry> entries_of(std::vector<Kernel> kernels, const std::string& source) {
  std::vector<Entry> entries;
  entries.reserve(kernels.size());
  for (auto& kernel : kernels) {
    entries.push_back({std::move(kernel), source});
  }
  demangle_long_names(entries);
  return entries;
}

} // namespace callcost
