#include "audit/builds/kinds.hpp"
#include "audit/builds/lifting.hpp"
#include "audit/builds/source_items.hpp"
#include "metrics/selection.hpp"
#include "project/edits/wording.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

std::string function_of(const std::string& name) { return std::string(without_signature(name)); }

// The symbols that one unit needs and another defines, by function.
std::map<std::string, std::set<std::string>> cross_unit_symbols(const UnitSymbols& unit_symbols) {
  std::set<std::string> needed;
  for (const auto& linkage : unit_symbols) {
    needed.insert(linkage.needed.begin(), linkage.needed.end());
  }
  std::map<std::string, std::set<std::string>> symbols;
  for (const auto& linkage : unit_symbols) {
    for (const auto& symbol : linkage.defined) {
      if (needed.contains(symbol)) {
        symbols[function_of(stable_name(symbol))].insert(symbol);
      }
    }
  }
  return symbols;
}

// For a copy that lies elsewhere: it finds its neighbours, and its lines keep their places.
std::string text_of_copy(const std::vector<SourceLine>& lines, const Path& original,
                         const Path& header) {
  std::string text;
  std::size_t expected = 0;
  for (const auto& line : lines) {
    if (line.number != 0 && line.number != expected) {
      text += fmt::format("#line {} \"{}\"\n", line.number, original.string());
    }
    expected = line.number == 0 ? 0 : line.number + 1;
    auto rest = scan::trimmed(line.text);
    const bool includes = scan::take(rest, "#") &&
                          scan::take(rest = scan::trimmed(rest), "include") &&
                          scan::take(rest = scan::trimmed(rest), "\"");
    const auto neighbour =
        line.number == 0 ? header : original.parent_path() / scan::take_until(rest, '"');
    text += includes && exists(neighbour) ? fmt::format("#include \"{}\"{}\n", neighbour.string(),
                                                        line.number == 0 ? "" : rest)
                                          : line.text + "\n";
  }
  return text;
}

// From the end of the file up, so that each edit leaves the numbers of the next one true.
void add_source_edits(std::string_view before, const std::vector<SourceLine>& after,
                      const std::string& file, std::vector<Edit>& edits) {
  const auto first = std::ssize(edits);
  scan::take(before, "\xEF\xBB\xBF");
  Words fresh;
  OptionalCount last_changed;
  for (const auto& line : after) {
    if (line.number == 0) {
      fresh.push_back(line.text);
      continue;
    }
    const auto old = scan::trimmed(scan::take_until(before, '\n'));
    const auto number = static_cast<std::int64_t>(line.number);
    const bool continues = last_changed == number - 1;
    if (fresh.empty() && old == scan::trimmed(line.text) && !(continues && old.empty())) {
      continue;
    }
    if (!continues) {
      edits.insert(edits.begin() + first,
                   {.action = Edit::Action::replace, .file = file, .first_line = number});
    }
    auto& edit = edits[static_cast<std::size_t>(first)];
    edit.last_line = last_changed = number;
    if (!scan::trimmed(line.text).empty()) {
      fresh.push_back(line.text);
    }
    edit.lines.insert(edit.lines.end(), fresh.begin(), fresh.end());
    fresh.clear();
    const auto lines = edit.first_line == number
                           ? fmt::format("line {}", number)
                           : fmt::format("lines {} to {}", *edit.first_line, number);
    edit.instruction = fmt::format(
        fmt::runtime(edit.lines.empty() ? "In {}, delete {}." : "In {}, replace {} with:"), file,
        lines);
  }
}

std::map<std::string, std::string> macros_of(const BuildStep& unit) {
  std::map<std::string, std::string> macros;
  for (const auto& flag : unit.flags) {
    if (std::string_view value = flag.value; flag.name == "D") {
      const std::string name(scan::take_until(value, '='));
      macros[name] = name == flag.value ? "1" : value;
    }
  }
  return macros;
}

// The function must mean in its callers what it meant at home. So the header gets each -D that it
// uses and a caller lacks. Gives the macro, if a caller defines one otherwise.
std::string carry_macros(const BuildStep& home, const BuildStep& caller,
                         std::vector<SourceLine>& header) {
  std::set<std::string> words;
  for (const auto& line : header) {
    for (const auto& item : items_of(line.text)) {
      words.insert(item.mentions.begin(), item.mentions.end());
    }
  }
  const auto own = macros_of(home);
  const auto theirs = macros_of(caller);
  for (const auto& word : words) {
    if (theirs.contains(word) && (!own.contains(word) || own.at(word) != theirs.at(word))) {
      return word;
    }
    const auto guard = "#ifndef " + word;
    if (own.contains(word) && !theirs.contains(word) &&
        std::ranges::count(header, guard, &SourceLine::text) == 0) {
      header.insert(
          header.begin() + 1,
          {{0, guard}, {0, fmt::format("#define {} {}", word, own.at(word))}, {0, "#endif"}});
    }
  }
  return "";
}

Path free_header_name(const Path& source, const std::string& function) {
  auto stem = function.substr(0, function.find('<'));
  std::ranges::replace_if(stem, [](char letter) { return !scan::is_word(letter); }, '_');
  stem.erase(std::unique(stem.begin(), stem.end(),
                         [](char one, char next) { return one == '_' && next == '_'; }),
             stem.end());
  while (exists(source.parent_path() / (stem + ".cuh"))) {
    stem += "_inline";
  }
  return source.parent_path() / (stem + ".cuh");
}

} // namespace

Words cross_unit_functions(const AuditedBuild& build, const UnitSymbols& unit_symbols) {
  const auto symbols = cross_unit_symbols(unit_symbols);
  // First by the kernels whose registers it sets, then by the call instructions that go to it.
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> weights;
  for (const auto& row : build.kernels) {
    if (const auto& code = row.kernel.code) {
      ++weights[function_of(code->registers_set_by.value_or(""))].first;
      for (const auto& call : code->calls) {
        weights[function_of(call.callee.value_or(""))].second += call.sites;
      }
    }
  }
  Words functions;
  for (const auto& [function, weight] : weights) {
    if (symbols.contains(function) && weight.second > 0) {
      functions.push_back(function);
    }
  }
  std::ranges::stable_sort(functions, std::greater(),
                           [&](const auto& name) { return weights[name]; });
  return functions;
}

ModifiedBuild with_moved(const Target& target, const BuildRunner& build_runner,
                         const UnitSymbols& unit_symbols, const std::string& function) {
  ModifiedBuild modified{{.name = "move:" + function}, target};
  const auto symbols = cross_unit_symbols(unit_symbols).at(function);
  const auto has_one = [&](const std::set<std::string>& names) {
    return std::ranges::any_of(symbols, [&](const auto& symbol) { return names.contains(symbol); });
  };
  const auto units = target.relocatable_units();
  const auto step_of = [&](std::size_t index) -> BuildStep& {
    return *std::ranges::find(modified.target.steps, units[index]->output, &BuildStep::output);
  };
  const auto home = static_cast<std::size_t>(
      std::ranges::find_if(unit_symbols, has_one, &DeviceSymbols::defined) - unit_symbols.begin());
  const auto& source = units[home]->source;
  const auto header = free_header_name(source, function);
  const auto before = read_file(source);
  auto lifted = lift_function(before, function, header.filename());
  std::vector<std::size_t> callers;
  for (std::size_t index = 0; index < units.size() && lifted.refusal.empty(); ++index) {
    if (index == home || !has_one(unit_symbols[index].needed)) {
      continue;
    }
    callers.push_back(index);
    if (const auto macro = carry_macros(*units[home], *units[index], lifted.header);
        !macro.empty()) {
      lifted.refusal = fmt::format("it uses {}, which is defined otherwise for {}", macro,
                                   units[index]->source.filename().string());
    }
  }
  if (!lifted.refusal.empty()) {
    return modified.refused(
        Status::failed,
        fmt::format("it cannot leave {}: {}", source.filename().string(), lifted.refusal));
  }
  const auto copy =
      build_runner.write_source(header.filename(), text_of_copy(lifted.header, source, {}));
  step_of(home).source =
      build_runner.write_source(source.filename(), text_of_copy(lifted.source, source, copy));

  auto& edits = modified.build.edits;
  edits.push_back(created(header, {}));
  std::ranges::transform(lifted.header, std::back_inserter(edits[0].lines), &SourceLine::text);
  add_source_edits(before, lifted.source, proximate(source), edits);
  for (const auto index : callers) {
    // At the end, where the macros that the header brings along can change nothing.
    const auto& caller = units[index]->source;
    step_of(index).source = build_runner.write_source(
        caller.filename(),
        fmt::format("#include \"{}\"\n#include \"{}\"\n", caller.string(), copy.string()));
    const auto from_caller = header.lexically_relative(caller.parent_path());
    edits.push_back(appended(caller, {fmt::format("#include \"{}\"", from_caller.string())}));
  }
  return modified;
}

} // namespace callcost
