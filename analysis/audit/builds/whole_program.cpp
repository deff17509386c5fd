// The two changes that take -rdc away: unity and no-rdc.

#include "audit/builds/kinds.hpp"
#include "audit/builds/source_items.hpp"
#include "project/build_step.hpp"
#include "project/edits/build_system.hpp"
#include "project/links.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

std::string name_of(const BuildStep& unit) { return unit.source.filename(); }

// Takes the steps out, and their outputs out of the steps that read them.
void drop_steps(Target& target, const std::function<bool(const BuildStep&)>& is_dropped) {
  std::set<std::string> outputs;
  for (const auto& step : target.steps) {
    if (is_dropped(step)) {
      outputs.insert(step.output);
    }
  }
  std::erase_if(target.steps, is_dropped);
  for (auto& step : target.steps) {
    std::erase_if(step.flags, [&](const Flag& flag) {
      return flag.name == Flag::input && outputs.contains(flag.value);
    });
  }
}

void make_whole_program(Target& target, const std::set<Path>& objects) {
  for (auto& step : target.steps) {
    if (objects.contains(step.output)) {
      std::erase_if(step.flags, [](const Flag& flag) { return flag.name == "rdc"; });
      remove_lto(step.flags);
    }
  }
  if (target.relocatable_units().empty()) {
    drop_steps(target, [](const BuildStep& step) { return step.kind == StepKind::device_link; });
  }
}

// The flags that the others have and `home` lacks. Gives the conflict, if there is one.
std::string merge_flags(const Units& units, const BuildStep& home, std::vector<Flag>& added) {
  const auto spelt = [](const BuildStep& unit, const Flag& flag) {
    const bool is_path = flag.name == "I" || flag.name == "isystem";
    return flag_of(
        fmt::format("-{}={}", flag.name,
                    is_path ? (unit.folder / flag.value).lexically_normal().string() : flag.value));
  };
  const auto macro = [](const Flag& flag) { return flag.value.substr(0, flag.value.find('=')); };
  std::vector<Flag> known;
  known.reserve(home.flags.size());
  for (const auto& flag : home.flags) {
    known.push_back(spelt(home, flag));
  }
  for (const auto* unit : units) {
    if (lto_link_flags(*unit) != lto_link_flags(home)) {
      return fmt::format("{} and {} have different flags for arithmetic or registers",
                         name_of(home), name_of(*unit));
    }
    for (const auto& given : unit->flags) {
      const auto flag = spelt(*unit, given);
      if ((flag.name != "I" && flag.name != "isystem" && flag.name != "D") ||
          std::ranges::count(known, flag) > 0) {
        continue;
      }
      for (const auto& other : known) {
        if (flag.name == "D" && other.name == "D" && macro(other) == macro(flag)) {
          return fmt::format("{} has -D{}, and another unit -D{}", name_of(*unit), flag.value,
                             other.value);
        }
      }
      known.push_back(flag);
      added.push_back(flag.name == "D" ? given : flag);
    }
  }
  return "";
}

// A macro that one source leaves defined changes a later one without a word from the compiler.
Words leaked_macros(const Units& units) {
  Words leaks;
  std::map<std::string, std::string> defined_in;
  for (const auto* unit : units) {
    for (const auto& item : items_of(read_file(unit->source))) {
      const bool is_directive = item.kind == SourceItem::Kind::directive;
      if (is_directive && !item.declares.empty()) {
        defined_in.erase(*item.declares.begin());
        if (item.head.contains("define")) {
          defined_in[*item.declares.begin()] = unit->source;
        }
      }
      for (const auto& word : item.mentions) {
        if (const auto found = defined_in.find(word);
            found != defined_in.end() && found->second != unit->source) {
          leaks.push_back(
              fmt::format("The macro {} leaks from {} into {}, and may change what it does.", word,
                          Path(found->second).filename().string(), name_of(*unit)));
          defined_in.erase(found);
        }
      }
    }
  }
  return leaks;
}

// How the unit is tied to the others; empty if it is not.
std::string dependency_of(std::size_t index, const Units& units, const UnitSymbols& unit_symbols) {
  const auto shared = [](const std::set<std::string>& some, const std::set<std::string>& others) {
    const auto found =
        std::ranges::find_if(some, [&](const auto& name) { return others.contains(name); });
    return found == some.end() ? "" : stable_name(*found);
  };
  const auto& own = unit_symbols[index];
  for (std::size_t other = 0; other < units.size(); ++other) {
    for (const auto& [symbol, verb] :
         {std::pair(shared(own.needed, unit_symbols[other].defined), "needs {} from"),
          std::pair(shared(unit_symbols[other].needed, own.defined), "gives {} to"),
          std::pair(shared(own.variables, unit_symbols[other].variables), "shares {} with")}) {
      if (other != index && !symbol.empty()) {
        return fmt::format("{} {} {}", name_of(*units[index]),
                           fmt::format(fmt::runtime(verb), symbol), name_of(*units[other]));
      }
    }
  }
  return "";
}

} // namespace

ModifiedBuild as_unity(const Target& target, const BuildRunner& build_runner) {
  ModifiedBuild modified{{.name = "unity"}, target};
  const auto units = target.relocatable_units();
  if (units.empty()) {
    return modified.refused(Status::skipped, none_relocatable);
  }
  // The new unit takes the place of one of the target's own, where it has any.
  const auto own = std::ranges::find_if(units, [&](const auto* unit) {
    return std::ranges::count(target.steps.back().flags, input_flag(unit->output)) > 0;
  });
  const auto& home = own != units.end() ? **own : *units[0];
  std::vector<Flag> added;
  if (const auto conflict = merge_flags(units, home, added); !conflict.empty()) {
    return modified.refused(Status::failed, conflict + ", so they cannot be one unit");
  }
  std::string text;
  for (const auto* unit : units) {
    text += fmt::format("#include \"{}\"\n", unit->source.string());
  }
  modified.build.caveats = leaked_macros(units);
  for (const auto& flag : added) {
    if (flag.name == "D") {
      modified.build.caveats.push_back(fmt::format("-D{} now holds for every source.", flag.value));
    }
  }
  drop_steps(modified.target, [&](const BuildStep& step) {
    return step.is_relocatable() && step.output != home.output;
  });
  make_whole_program(modified.target, {home.output});
  auto& unity = *std::ranges::find(modified.target.steps, home.output, &BuildStep::output);
  unity.source = build_runner.write_source("unity.cu", text);
  unity.flags.insert(unity.flags.end(), added.begin(), added.end());
  modified.build.edits = unity_edits(target, unity, added);
  return modified;
}

ModifiedBuild without_rdc(const Target& target, const UnitSymbols& unit_symbols) {
  ModifiedBuild modified{{.name = "no-rdc"}, target};
  const auto units = target.relocatable_units();
  if (units.empty() || units[0]->uses_lto()) {
    return modified.refused(Status::skipped,
                            units.empty() ? none_relocatable : "the target is built with LTO");
  }
  std::set<Path> objects;
  std::string dependency = "no unit has a kernel";
  bool helps_a_kernel = false;
  for (std::size_t index = 0; index < units.size(); ++index) {
    const auto found = dependency_of(index, units, unit_symbols);
    if (found.empty() && unit_symbols[index].is_known) {
      objects.insert(units[index]->output);
      helps_a_kernel |= unit_symbols[index].has_kernels;
    } else if (unit_symbols[index].has_kernels) {
      dependency = found;
    }
  }
  if (!helps_a_kernel) {
    return modified.refused(Status::skipped, dependency);
  }
  make_whole_program(modified.target, objects);
  Units whole_program;
  for (const auto& step : modified.target.steps) {
    if (objects.contains(step.output)) {
      whole_program.push_back(&step);
    }
  }
  modified.build.edits = edits_for(target).no_rdc(target, whole_program);
  return modified;
}

} // namespace callcost
