#include "read/cpu_listing.hpp"

#include "model/names.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace callcost {
namespace {

struct CpuFunction {
  bool has_source = false;
  std::int64_t instructions = 0;
  std::int64_t working_instructions = 0;
  std::vector<Call> calls;
  std::set<std::string> targets; // of its calls and jumps
  SourceLines lines;
};

struct ListedLine {
  std::optional<std::string> file;
  OptionalCount line;
};

bool is_any(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_padding(std::string_view text) {
  return scan::contains(text, "nop") || text.starts_with("xchg   %ax,%ax") || text == "int3";
}

// As in "/home/me/kernel.cu:12 (discriminator 3)".
std::optional<ListedLine> source_line_of(std::string_view text) {
  text = text.substr(0, text.rfind(" (discriminator "));
  const auto colon = text.rfind(':');
  std::int64_t line = 0;
  if (!text.starts_with('/') || colon == std::string_view::npos ||
      std::from_chars(&text[colon] + 1, text.end(), line).ec != std::errc()) {
    return std::nullopt;
  }
  return ListedLine{std::string(text.substr(0, colon)), line};
}

// As in "1030 <sinf@plt>" or "11b0 <kernel+0x70>".
std::string target_of(std::string_view operands) {
  scan::take_until(operands, '<');
  return std::string(operands.substr(0, operands.find_first_of("+>")));
}

// The C library's mathematics stands where a GPU has the compiler's own slow paths.
CallKind kind_of(std::string_view target) {
  const auto name = target.substr(0, target.find('@'));
  if (name == target) {
    return CallKind::user;
  }
  return is_any(name,
                {"printf", "__printf_chk", "puts", "putchar", "malloc", "free", "__assert_fail"})
             ? CallKind::runtime
             : CallKind::helper;
}

void take_instruction(std::string_view text, const ListedLine& place, const std::string& symbol,
                      CpuFunction& function) {
  if (is_padding(text)) {
    return;
  }
  const auto opcode = text.substr(0, text.find_first_of(" \t"));
  ++function.instructions;
  function.lines.emplace(place.file.value_or(""), place.line.value_or(0));
  function.working_instructions += is_any(opcode, {"ret", "retq", "endbr64", "bti"}) ? 0 : 1;
  const bool is_call = is_any(opcode, {"call", "callq", "bl", "blr"});
  const bool is_indirect = opcode == "blr" || scan::contains(text, " *");
  const auto target = is_indirect ? "" : target_of(text);
  if (is_call || opcode.starts_with('j') || opcode == "b" || opcode.starts_with("b.")) {
    function.targets.insert(target);
  }
  if (!is_call) {
    return;
  }
  Call call{std::nullopt, CallKind::indirect, place.file, place.line, stable_name(symbol)};
  if (!is_indirect) {
    call.callee = stable_name(target.substr(0, target.find_first_of("@.")));
    call.kind = kind_of(target);
  }
  const auto same = std::ranges::find_if(function.calls, [&](Call known) {
    known.sites = 1;
    return known == call;
  });
  if (same != function.calls.end()) {
    ++same->sites;
  } else {
    function.calls.push_back(call);
  }
}

using CpuFunctions = std::map<std::string, CpuFunction>;

bool is_launcher(const std::string& symbol) {
  return symbol.starts_with("callcost_launch") || scan::contains(symbol, "10GridLaunch");
}

std::vector<std::string> reached_from(const std::string& start, const CpuFunctions& functions) {
  std::vector<std::string> reached{start};
  const auto reach = [&](const std::string& symbol) {
    if (functions.contains(symbol) && std::ranges::count(reached, symbol) == 0) {
      reached.push_back(symbol);
    }
  };
  // The loop goes by index, since the list grows.
  for (std::size_t next = 0; next < reached.size(); ++next) { // NOLINT(modernize-loop-convert)
    const auto& function = functions.at(reached[next]);
    std::ranges::for_each(function.targets, reach);
    if (std::ranges::count(function.calls, CallKind::indirect, &Call::kind) > 0) {
      std::ranges::for_each(functions, reach, &CpuFunctions::value_type::first);
    }
  }
  return reached;
}

Code code_of(const std::string& start, const CpuFunctions& functions) {
  Code code{.work_eliminated = functions.at(start).working_instructions == 0};
  for (const auto& symbol : reached_from(start, functions)) {
    const auto& function = functions.at(symbol);
    code.instructions += function.instructions;
    code.calls.insert(code.calls.end(), function.calls.begin(), function.calls.end());
  }
  return code;
}

std::string name_of(const std::string& symbol) {
  return stable_name(symbol.substr(0, symbol.find('.')));
}

std::string_view contents_of(std::string_view listing) {
  const auto start = std::min(listing.find("Contents of section"), listing.size());
  return listing.substr(start, listing.find("Disassembly of section") - start);
}

CpuFunctions functions_in(std::string_view listing, std::string_view generated_folder) {
  CpuFunctions functions;
  std::string symbol;
  ListedLine place;
  for (auto rest = std::string_view(contents_of(listing).end(), listing.end()); !rest.empty();) {
    auto line = scan::take_until(rest, '\n');
    if (line.ends_with(">:") && !line.starts_with(' ')) {
      symbol = target_of(line);
      place = {};
    } else if (scan::take(line, "inlined by ")) {
      // As in "/home/me/kernel.cu:12 (_Z6kernelPf)".
      const auto outer = source_line_of(line.substr(0, line.rfind(" ("))).value_or(ListedLine{});
      functions[symbol].lines.emplace(outer.file.value_or(""), outer.line.value_or(0));
      place = is_generated(place.file.value_or(""), generated_folder) ? outer : place;
    } else if (const auto found = source_line_of(line)) {
      place = *found;
      functions[symbol].has_source = true;
    } else if (scan::take_until(line, '\t').ends_with(':') && !line.empty()) {
      take_instruction(line, place, symbol, functions[symbol]);
    }
  }
  std::erase_if(functions, [](const auto& entry) {
    return !entry.second.has_source || is_launcher(entry.first);
  });
  return functions;
}

} // namespace

std::vector<FunctionLines> cpu_lines_reached(std::string_view listing, const std::string& symbol) {
  const auto functions = functions_in(listing, {});
  std::vector<FunctionLines> reached;
  for (const auto& each : reached_from(symbol, functions)) {
    reached.push_back({name_of(each), functions.at(each).lines});
  }
  return reached;
}

std::vector<Kernel> read_cpu_listing(std::string_view listing, std::string_view generated_folder) {
  const auto functions = functions_in(listing, generated_folder);
  std::vector<Kernel> kernels;
  for (const auto& [name, function] : functions) {
    // The compiler splits cold and cloned parts off a function, and reaches them by a jump or a
    // call.
    if (!scan::contains(name, ".cold") && !scan::contains(name, ".part")) {
      auto& kernel = kernels.emplace_back(Kernel{.symbol = name, .name = name_of(name)});
      kernel.code = code_of(name, functions);
      kernel.code->hash = short_hash(contents_of(listing));
    }
  }
  return kernels;
}

} // namespace callcost
