// Makes a trial's commands and edits from its proposals.

#include "project/patch.hpp"
#include "project/targets.hpp"
#include "system/process.hpp"
#include "tune/trial.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// A `move:` build compiles copies of the sources, which no splice would reach.
bool stands_alone(const Proposal& proposal) {
  return proposal.audit_build && !proposal.audit_build->function.empty();
}

// A build file is edited only where the flags would reach the measured compiles and no others.
Edit edit_for_flags(const Target& target, const Words& words) {
  Units units;
  bool reaches_more = false;
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::cuda_compile) {
      units.push_back(&step);
    }
    reaches_more |= step.kind == StepKind::host_compile && step.runs_nvcc();
  }
  reaches_more |= std::ranges::any_of(target.other_steps, [](const BuildStep& step) {
    return step.runs_nvcc() && !step.source.empty();
  });
  const bool has_lto = std::ranges::any_of(units, &BuildStep::uses_lto);
  if (target.system == BuildSystem::cmake && !has_lto) {
    Words lines;
    for (const auto& owner : cmake_owners(target, units)) {
      lines.push_back(cmake_compile_options(owner, words));
    }
    return appended(target.build_file, lines);
  }
  const auto has_other_variable = [&](const BuildStep* unit) {
    return unit->appended_flags != units[0]->appended_flags;
  };
  if (target.system == BuildSystem::make && !reaches_more && !target.may_hide_flags &&
      std::ranges::none_of(units, has_other_variable)) {
    return exported_in_make(target, appended_flags(*units[0], words));
  }
  if (target.system == BuildSystem::meson && !reaches_more && !has_lto) {
    if (const auto edit = after_meson_project(
            target,
            {fmt::format("add_project_arguments({}, language: 'cuda')", meson_list(words))})) {
      return *edit;
    }
  }
  return by_hand(fmt::format("To {}{}, add:", compile_commands_of(target, units),
                             has_lto ? ", and to the device link" : ""),
                 {quoted_command(words)});
}

void add_flags(const std::vector<Flag>& flags, ModifiedBuild& modified) {
  auto& target = modified.target;
  const auto words = words_of(flags);
  modified.build.edits.push_back(edit_for_flags(target, words));
  for (auto& step : target.steps) {
    const bool reaches_link = step.uses_lto() || target.system == BuildSystem::make;
    if (step.kind == StepKind::cuda_compile ||
        (step.kind == StepKind::device_link && reaches_link)) {
      step.flags.insert(step.flags.end(), flags.begin(), flags.end());
      step.appended_flags = appended_flags(step, words);
    }
  }
}

// LTO must see the flags, since its link has to repeat some of them.
void add_audit_build(const ModifiedBuild& alone, const AsBuilt& project, ModifiedBuild& modified) {
  const auto flagged = modified.target;
  auto flag_edits = std::exchange(modified.build.edits, {});
  kind_of(alone.build)
      ->modify({project.settings, project.build_runner, flagged, project.arch, project.audit,
                flagged.relocatable_units(), project.symbols},
               modified);
  // The meaning of the merged units was checked when the build was tried by itself.
  modified.merged_units.clear();
  auto& edits = modified.build.edits;
  // The Makefile's line for LTO has the flags too.
  if (flagged.system != BuildSystem::make || edits.empty() ||
      edits[0].file != proximate(flagged.build_file)) {
    edits.insert(edits.begin(), flag_edits.begin(), flag_edits.end());
  }
}

// A unit gets all the files of a proposal of which it reads one, since a splice may add an
// #include.
void add_splices(const Proposals& proposals, const ProjectSources& sources,
                 ModifiedBuild& modified) {
  const auto edits = edits_of(splices_of(proposals));
  if (!edits) {
    modified.refuse(Status::failed, "two of its changes fall on the same text");
    return;
  }
  const auto texts = patched_texts(*edits);
  modified.build.edits.insert(modified.build.edits.begin(), edits->begin(), edits->end());
  for (auto& step : modified.target.steps) {
    const auto is_read = [&](const Splice& splice) { return sources.reads(step, splice.file); };
    for (const auto* proposal : proposals) {
      if (std::ranges::any_of(proposal->splices, is_read)) {
        for (const auto& splice : proposal->splices) {
          step.patched_files[splice.file] = texts.at(splice.file);
        }
      }
    }
  }
}

} // namespace

Proposals with_proposal(Proposals proposals, const Proposal* added) {
  std::erase_if(proposals, [&](const Proposal* other) {
    return other->subject == added->subject || stands_alone(*other) || stands_alone(*added);
  });
  proposals.push_back(added);
  std::ranges::sort(proposals, {}, [](const Proposal* each) { return each->change.name; });
  return proposals;
}

std::string name_of(const Proposals& proposals) {
  return proposals.empty()
             ? as_built
             : joined(proposals, " + ", [](const Proposal* each) { return each->change.name; });
}

std::string brief_name_of(const Proposals& proposals) {
  return proposals.size() <= most_named_changes
             ? name_of(proposals)
             : fmt::format("a trial of {} changes", proposals.size());
}

std::vector<Splice> splices_of(const Proposals& proposals) {
  std::vector<Splice> splices;
  for (const auto* proposal : proposals) {
    splices.insert(splices.end(), proposal->splices.begin(), proposal->splices.end());
  }
  return splices;
}

ModifiedBuild build_with(const Proposals& proposals, const AsBuilt& project,
                         const ProjectSources& sources) {
  ModifiedBuild modified{{name_of(proposals)}, project.target};
  std::vector<Flag> flags;
  for (const auto* proposal : proposals) {
    flags.insert(flags.end(), proposal->flags.begin(), proposal->flags.end());
  }
  if (!flags.empty()) {
    add_flags(flags, modified);
  }
  for (const auto* proposal : proposals) {
    if (proposal->audit_build && proposals.size() == 1) {
      modified = *proposal->audit_build;
    } else if (proposal->audit_build) {
      add_audit_build(*proposal->audit_build, project, modified);
    }
    modified.build.changes.push_back(proposal->change);
  }
  add_splices(proposals, sources, modified);
  return modified;
}

} // namespace callcost
