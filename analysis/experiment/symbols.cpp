#include "experiment/symbols.hpp"

#include "experiment/kept_calls.hpp"
#include "model/error.hpp"
#include "read/cubin.hpp"
#include "read/symbol.hpp"
#include "system/process.hpp"

#include <sstream>

namespace callcost {
namespace {

// A variable's name as the source spells it. g++ numbers the statics of an LTO link after a dot.
std::string variable_name(std::string_view mangled) {
  auto name = stable_name(mangled.substr(0, mangled.find('.')));
  // templates/boundaries/own_unit.cu.j2 names an anonymous namespace that two units share.
  for (const std::string_view scope : {"(anonymous namespace)::", "callcost_unnamed::"}) {
    for (auto at = name.find(scope); at != std::string::npos; at = name.find(scope)) {
      name.erase(at, scope.size());
    }
  }
  return name;
}

void add_if_wanted(const Group& group, SymbolCopy copy, Candidate& candidate) {
  if (const auto* wanted = find_named(group.symbols, variable_name(copy.mangled))) {
    copy.symbol = static_cast<std::size_t>(wanted - group.symbols.data());
    candidate.symbol_copies.push_back(copy);
  }
}

void locate_in_cubin(const Group& group, Candidate& candidate) {
  const auto bytes = read_file(candidate.cubin);
  const auto cubin = parse_cubin(bytes);
  for (const auto& symbol : cubin.symbols) {
    const auto section = cubin.sections[symbol.section].name;
    const bool is_constant = section.starts_with(".nv.constant");
    if (symbol.size > 0 && (is_constant || section.starts_with(".nv.global"))) {
      add_if_wanted(
          group,
          {.mangled = std::string(symbol.name), .size = symbol.size, .is_constant = is_constant},
          candidate);
    }
  }
  for (const auto& setup : group.setups) {
    try {
      candidate.setup_symbols.push_back(
          entry_of({.entry = setup.kernel}, kernels_of(cubin)).symbol);
    } catch (const Error&) {
      // This build's flags hide the kernel. The harness will not find it, and fail that one row.
      candidate.setup_symbols.push_back(setup.kernel);
    }
  }
}

void locate_in_library(const Group& group, Candidate& candidate) {
  std::istringstream lines(output_of(
      {{"nm", "--defined-only", "--portability", "--radix=d", absolute(Path(candidate.library))}}));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    SymbolCopy copy;
    char kind = 0;
    constexpr std::string_view writable_data = "bBdDuV";
    if (words >> copy.mangled >> kind >> copy.offset >> copy.size &&
        writable_data.find(kind) != std::string_view::npos) {
      add_if_wanted(group, copy, candidate);
    }
  }
}

} // namespace

void locate_symbols(const Group& group, Candidate& candidate) {
  if (!group.symbols.empty() || !group.setups.empty()) {
    (candidate.library.empty() ? locate_in_cubin : locate_in_library)(group, candidate);
  }
}

} // namespace callcost
