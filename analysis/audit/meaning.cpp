#include "audit/meaning.hpp"

#include "project/build_step.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"
#include "report/kernel_cells.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <span>

namespace callcost {
namespace {

const Task* add_view(BuildRunner& build_runner, const std::string& arch, BuildStep step,
                     const Words& phase) {
  remove_lto(step.flags);
  std::erase_if(step.flags, [](const Flag& flag) {
    return flag.is_architecture() || flag.name == "rdc" || flag.name == "lineinfo" ||
           flag.name == "dopt" || flag.name == "Werror";
  });
  std::ranges::copy(parse_nvcc_options({"-arch=" + arch, "-rdc=true", "-w"}),
                    std::back_inserter(step.flags));
  std::ranges::copy(parse_nvcc_options(phase), std::back_inserter(step.flags));
  step.environment["SOURCE_DATE_EPOCH"] = "0"; // fixes __DATE__ and __TIME__
  step.output = "view";
  return &build_runner.add(step, "meaning", {});
}

PreprocessedLines lines_in(const Task& task, const Path& toolkit_headers) {
  return preprocessed_lines(read_file(task.step.output), [&](std::string_view name) {
    const std::string file = weakly_canonical(task.step.folder / name);
    return lies_under(file, toolkit_headers) ? "" : file;
  });
}

bool holds(const PreprocessedLines& lines, const PreprocessedLines::key_type& place,
           const std::string& text) {
  const auto found = lines.find(place);
  return found != lines.end() && found->second.contains(text);
}

// The first line of `some` that none of `others` has.
std::optional<std::string> line_only_in(const PreprocessedLines& some,
                                        std::span<const PreprocessedLines> others) {
  for (const auto& [place, texts] : some) {
    for (const auto& text : texts) {
      if (std::ranges::none_of(others,
                               [&, &at = place](auto& all) { return holds(all, at, text); })) {
        return fmt::format("line {} of {} is preprocessed differently", place.second,
                           shown_path(place.first));
      }
    }
  }
  return std::nullopt;
}

using Definitions = std::map<std::string, PtxDefinition>;

void add_reached(const Definitions& all, const std::string& name, Definitions& reached) {
  if (const auto found = all.find(name); found != all.end() && reached.insert(*found).second) {
    for (const auto& used : found->second.uses) {
      add_reached(all, used, reached);
    }
  }
}

Definitions reached_from(const std::set<std::string>& names, const Definitions& all) {
  Definitions reached;
  std::ranges::for_each(names, [&](const auto& name) { add_reached(all, name, reached); });
  return reached;
}

std::set<std::string> private_variables(const Definitions& definitions) {
  std::set<std::string> names;
  for (const auto& [name, definition] : definitions) {
    if (definition.is_private_variable) {
      names.insert(name);
    }
  }
  return names;
}

std::set<std::string> private_host_variables(const Path& object) {
  std::set<std::string> names;
  const auto listing = output_of({{"nm", "--portability", "--defined-only", object}});
  for (std::string_view rest = listing; !rest.empty();) {
    auto line = scan::take_until(rest, '\n');
    const auto symbol = scan::take_until(line, ' ');
    if (line.starts_with('b') || line.starts_with('d')) {
      names.insert(stable_name(symbol));
    }
  }
  return names;
}

} // namespace

MeaningCheck::MeaningCheck(BuildRunner& build_runner, const std::string& arch,
                           const MergedUnit& merged,
                           const std::map<Path, const Task*>& as_built_tasks)
    : toolkit_headers_(build_runner.toolkit().headers), moved_(merged.moved) {
  const auto views_of = [&](const BuildStep& text, const BuildStep& code) {
    return Views{add_view(build_runner, arch, text, {"-E"}),
                 add_view(build_runner, arch, code, {"-G", "-ptx"})};
  };
  merged_ = views_of(merged.step, merged.step);
  for (const auto* unit : merged.whole) {
    originals_.push_back(views_of(*unit, *unit));
    objects_.push_back(as_built_tasks.at(unit->output)->step.output);
  }
  if (merged.lender != nullptr) {
    originals_.push_back(views_of(merged.lender_now, *merged.lender));
  }
}

MeaningCheck::Ptx MeaningCheck::read_ptx() const {
  Ptx ptx{ptx_definitions(read_file(merged_.ptx->step.output))};
  for (const auto& views : originals_) {
    ptx.originals.push_back(ptx_definitions(read_file(views.ptx->step.output)));
  }
  if (!moved_.empty()) {
    ptx.originals.back() = reached_from(moved_, ptx.originals.back());
  }
  return ptx;
}

std::optional<std::string> MeaningCheck::changed_line(const PreprocessedLines& merged) const {
  std::vector<PreprocessedLines> originals;
  originals.reserve(originals_.size());
  for (const auto& views : originals_) {
    originals.push_back(lines_in(*views.preprocessed, toolkit_headers_));
  }
  auto change = line_only_in(merged, originals);
  originals.resize(originals.size() - (moved_.empty() ? 0 : 1));
  for (const auto& original : originals) {
    change = change ? change : line_only_in(original, {&merged, 1});
  }
  return change;
}

std::optional<std::string> MeaningCheck::changed_definition(const Ptx& ptx) const {
  for (std::size_t index = 0; index < originals_.size(); ++index) {
    for (const auto& [name, definition] : ptx.originals[index]) {
      if (const auto now = ptx.merged.find(name);
          now != ptx.merged.end() && now->second.text != definition.text) {
        return fmt::format(
            "{} of {} compiles to other code before any optimisation, as when a call "
            "finds another overload",
            short_name(name), originals_[index].ptx->step.source_name());
      }
    }
  }
  return std::nullopt;
}

// A static variable of a header is one for each unit. Merged units would share theirs, and a moved
// function would use its caller's.
std::optional<std::string> MeaningCheck::changed_variable(const PreprocessedLines& lines,
                                                          const Ptx& ptx) const {
  std::vector<std::set<std::string>> copies;
  if (moved_.empty()) {
    for (std::size_t index = 0; index < objects_.size(); ++index) {
      copies.push_back(private_host_variables(objects_[index]));
      copies.back().merge(private_variables(ptx.originals[index]));
    }
  } else {
    copies = {private_variables(ptx.originals.back()),
              private_variables(reached_from(moved_, ptx.merged))};
  }
  std::map<std::string, int> counts;
  for (const auto& names : copies) {
    for (const auto& name : names) {
      // The runtime's and the standard library's own variables are named in no line of the user's.
      if (++counts[name] == 2 && is_variable_in(lines, name.substr(name.rfind(':') + 1))) {
        return fmt::format("each source has its own copy of the static variable {}, and {}", name,
                           moved_.empty() ? "they would become one"
                                          : "the function would use its caller's");
      }
    }
  }
  return std::nullopt;
}

void MeaningCheck::judge(AuditedBuild& build) const {
  const auto failure_of = [&](const Task* Views::* view) {
    auto failure = (merged_.*view)->failure;
    for (const auto& views : originals_) {
      failure = failure ? failure : (views.*view)->failure;
    }
    return failure;
  };
  auto& change = build.meaning_change;
  if (const auto failure = failure_of(&Views::preprocessed)) {
    change = "its sources could not be preprocessed, so that cannot be ruled out: " + *failure;
    return;
  }
  const auto ptx_failure = failure_of(&Views::ptx);
  const auto lines = lines_in(*merged_.preprocessed, toolkit_headers_);
  const auto ptx = ptx_failure ? Ptx{{}, std::vector<Definitions>(originals_.size())} : read_ptx();
  change = changed_line(lines);
  change = change ? change : changed_variable(lines, ptx);
  change = change ? change : changed_definition(ptx);
  if (!change && ptx_failure) {
    build.caveats.push_back(
        "A call may have found another overload, or another copy of a variable. "
        "That was not checked, since the code does not compile with -G: " +
        *ptx_failure);
  }
}

} // namespace callcost
