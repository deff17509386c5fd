#include "audit/builds/kinds.hpp"
#include "audit/builds/rewriter.hpp"
#include "metrics/selection.hpp"
#include "model/error.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

#include <utility>

namespace callcost {
namespace {

std::string function_of(std::string_view name) { return std::string(without_signature(name)); }

// The symbols that one unit needs and another defines, by function.
std::map<std::string, std::set<std::string>> cross_unit_symbols(const AsBuilt& project) {
  std::set<std::string> needed;
  for (const auto& unit : project.symbols) {
    needed.insert(unit.needed.begin(), unit.needed.end());
  }
  std::map<std::string, std::set<std::string>> symbols;
  for (const auto& unit : project.symbols) {
    for (const auto& symbol : unit.defined) {
      if (needed.contains(symbol)) {
        symbols[function_of(stable_name(symbol))].insert(symbol);
      }
    }
  }
  return symbols;
}

// A source's copy lies in another folder, so its includes become absolute. #line keeps its numbers.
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

// The edits go from the end of the file up, so that each leaves the next one's line numbers true.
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
    last_changed = number;
    if (!scan::trimmed(line.text).empty()) {
      fresh.push_back(line.text);
    }
    fresh.insert(fresh.begin(), edit.lines.begin(), edit.lines.end());
    edit = replaced(file, *edit.first_line, number, std::exchange(fresh, {}));
  }
}

std::map<std::string, std::string> macros_of(const BuildStep& unit) {
  std::map<std::string, std::string> macros;
  for (const auto& flag : unit.flags) {
    if (std::string_view value = flag.value; flag.is_macro()) {
      const std::string name(scan::take_until(value, '='));
      macros[name] = name == flag.value ? "1" : value;
    }
  }
  return macros;
}

// The moved function must keep its meaning, so the header gets each -D that it uses and a caller
// lacks. Gives the name of a macro that a caller defines otherwise, if there is one.
std::string carry_macros(const BuildStep& definer, const BuildStep& caller, Lifted& lifted) {
  auto& header = lifted.header;
  const auto own = macros_of(definer);
  const auto theirs = macros_of(caller);
  for (const auto& word : lifted.header_words) {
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

// A header beside the source would hide any of the same name in an include folder.
Path free_header_name(const Target& target, const Path& source, const std::string& function) {
  std::set<Path> folders{source.parent_path()};
  for (const auto* steps : {&target.steps, &target.other_steps}) {
    for (const auto& step : *steps) {
      for (const auto& flag : step.flags) {
        folders.insert(flag.is_include_folder() ? step.folder / flag.value : source.parent_path());
      }
    }
  }
  auto stem = function.substr(0, function.find('<'));
  std::ranges::replace_if(stem, [](char letter) { return !scan::is_word(letter); }, '_');
  stem.erase(std::unique(stem.begin(), stem.end(),
                         [](char one, char next) { return one == '_' && next == '_'; }),
             stem.end());
  while (std::ranges::any_of(folders,
                             [&](auto& folder) { return exists(folder / (stem + ".cuh")); })) {
    stem += "_inline";
  }
  return source.parent_path() / (stem + ".cuh");
}

// The functions that are called across units, the most promising first.
// How much a function's calls matter. An earlier field outranks a later one.
struct MoveWeight {
  std::int64_t executions = 0;    // where they were counted
  std::int64_t registers_set = 0; // the kernels whose register count it decides
  std::int64_t sites = 0;

  auto operator<=>(const MoveWeight&) const = default;
};

Words cross_unit_functions(const AsBuilt& project) {
  const auto symbols = cross_unit_symbols(project);
  std::map<std::string, MoveWeight> weights;
  // A link that failed has no kernels, but names the function that needs too many registers.
  for (const auto& [function, spellings] : symbols) {
    weights[function].sites = std::ranges::count_if(spellings, [&](const auto& symbol) {
      return scan::contains(project.build().reason.value_or(""), symbol);
    });
  }
  for (const auto& row : project.build().kernels) {
    for (const auto& call : row.executed_calls.value_or(std::vector<ExecutedCall>())) {
      weights[function_of(call.callee)].executions += call.executions;
    }
    if (const auto& code = row.kernel.code) {
      ++weights[function_of(code->registers_set_by.value_or(""))].registers_set;
      for (const auto& call : code->calls) {
        weights[function_of(call.callee.value_or(""))].sites += call.sites;
      }
    }
  }
  Words functions;
  for (const auto& [function, weight] : weights) {
    if (symbols.contains(function) && weight.sites > 0) {
      functions.push_back(function);
    }
  }
  std::ranges::stable_sort(functions, std::greater(),
                           [&](const auto& name) { return weights[name]; });
  return functions;
}

} // namespace

Words functions_to_move(const AsBuilt& project) {
  const auto& settings = project.settings;
  auto callees = cross_unit_functions(project);
  for (const auto& function : settings.moves) {
    if (std::ranges::count(callees, function) == 0) {
      throw bad_input(
          fmt::format("--move {}: no kernel calls a function of that name in another source file",
                      function),
          callees.empty()
              ? "No call in this target goes from one file to another."
              : fmt::format("Did you mean {}?", listed(nearest_names(function, callees), "or")));
    }
  }
  // The counts cost a run of the program, so they are taken only if they have a choice to make.
  if (settings.most_moves > 0 && callees.size() > settings.most_moves &&
      std::ranges::any_of(callees,
                          [&](const auto& name) { return settings.asks_for("move:" + name); })) {
    project.count_calls();
    callees = cross_unit_functions(project);
  }
  Words chosen;
  for (const auto& function : callees) {
    const bool is_named = std::ranges::count(settings.moves, function) > 0;
    if (is_named || chosen.size() < settings.most_moves) {
      chosen.push_back(function);
    }
  }
  return chosen;
}

void move_to_header(const AsBuilt& project, ModifiedBuild& modified) {
  const auto& function = modified.function;
  const auto& build_runner = project.build_runner;
  const auto symbols = cross_unit_symbols(project).at(function);
  const auto has_one = [&](const std::set<std::string>& names) {
    return std::ranges::any_of(symbols, [&](const auto& symbol) { return names.contains(symbol); });
  };
  const auto& units = project.units;
  const auto step_of = [&](std::size_t index) -> BuildStep& {
    return *std::ranges::find(modified.target.steps, units[index]->output, &BuildStep::output);
  };
  const auto definer = static_cast<std::size_t>(
      std::ranges::find_if(project.symbols, has_one, &DeviceSymbols::defined) -
      project.symbols.begin());
  const auto& source = units[definer]->source;
  const auto header = free_header_name(project.target, source, function);
  const auto before = read_file(source);
  auto lifted = lift_function(*units[definer], project.arch, function, header.filename());
  std::vector<std::size_t> callers;
  for (std::size_t index = 0; index < units.size() && lifted.refusal.empty(); ++index) {
    if (index == definer || !has_one(project.symbols[index].needed)) {
      continue;
    }
    callers.push_back(index);
    if (!has_same_arithmetic(*units[definer], *units[index])) {
      modified.build.meaning_change = fmt::format(
          "{} has other flags for arithmetic than {}, and would apply them to the function",
          units[index]->source_name(), units[definer]->source_name());
    }
    if (const auto macro = carry_macros(*units[definer], *units[index], lifted); !macro.empty()) {
      lifted.refusal = fmt::format("it uses {}, which is defined differently for {}", macro,
                                   units[index]->source_name());
    }
  }
  for (const auto* unit : units) {
    const bool is_edited = unit == units[definer] || std::ranges::any_of(callers, [&](auto index) {
                             return units[index] == unit;
                           });
    if (is_edited && is_generated(project.target, unit->source)) {
      lifted.refusal =
          fmt::format("the build generates {}, and would undo the edit", unit->source_name());
    }
  }
  if (!lifted.refusal.empty()) {
    modified.refuse(Status::failed,
                    fmt::format("the function cannot be moved out of {}, because {}",
                                units[definer]->source_name(), lifted.refusal));
    return;
  }
  const auto copy =
      build_runner.write_source(header.filename(), text_of_copy(lifted.header, source, {}));
  step_of(definer).source =
      build_runner.write_source(source.filename(), text_of_copy(lifted.source, source, copy));

  auto& edits = modified.build.edits;
  edits.push_back(created(header, {}));
  std::ranges::transform(lifted.header, std::back_inserter(edits[0].lines), &SourceLine::text);
  add_source_edits(before, lifted.source, proximate(source), edits);
  for (const auto index : callers) {
    // The header is included last, where the macros that it brings along can change nothing.
    const auto& caller = units[index]->source;
    step_of(index).source = build_runner.write_source(
        caller.filename(),
        fmt::format("#include \"{}\"\n#include \"{}\"\n", caller.string(), copy.string()));
    auto& merged = modified.merged_units.emplace_back(
        MergedUnit{step_of(index), {units[index]}, units[definer], {}, step_of(definer)});
    std::ranges::transform(symbols, std::inserter(merged.moved, merged.moved.end()), stable_name);
    const auto from_caller = header.lexically_relative(caller.parent_path());
    edits.push_back(appended(caller, {fmt::format("#include \"{}\"", from_caller.string())}));
  }
}

} // namespace callcost
