// Makes each build of an audit, and reads its kernels.

#include "audit/builds/kinds.hpp"
#include "metrics/notices.hpp"
#include "metrics/selection.hpp"
#include "model/error.hpp"
#include "read/log.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"
#include "system/console.hpp"
#include "system/mapped_file.hpp"

#include <fmt/core.h>

#include <span>

namespace callcost {
namespace {

struct ScheduledBuild {
  AuditedBuild build;
  std::map<Path, const Task*> tasks; // by the output of the user's own step
  std::vector<const Task*> products; // the tasks whose outputs hold final machine code
  std::set<const Task*> archived;
  const Task* program = nullptr;
  std::vector<MergedUnit> merged_units;
};

// A copy of the program lies elsewhere, and must still find the libraries beside the original.
void pin_origin(BuildStep& link) {
  for (auto& flag : link.flags) {
    for (auto& word : flag.words) {
      for (const std::string origin : {"\\$ORIGIN", "$ORIGIN"}) {
        const auto folder = link.output.parent_path().string();
        for (auto at = word.find(origin); at != std::string::npos;
             at = word.find(origin, at + folder.size())) {
          word.replace(at, origin.size(), folder);
        }
      }
    }
  }
}

ScheduledBuild schedule(BuildRunner& build_runner, const ModifiedBuild& modified,
                        bool links_program) {
  ScheduledBuild scheduled{modified.build};
  scheduled.merged_units = modified.merged_units;
  if (!modified.build.is_usable()) {
    return scheduled;
  }
  const auto label = modified.build.name.substr(0, modified.build.name.find(':'));
  std::set<Path> unbuilt; // host objects, which are not needed to read the kernels
  for (auto step : modified.target.steps) {
    if (step.kind == StepKind::host_compile && (exists(step.output) || !links_program)) {
      if (!exists(step.output)) {
        unbuilt.insert(step.output);
      }
      continue;
    }
    if (step.kind == StepKind::link && !links_program) {
      continue;
    }
    std::erase_if(step.flags,
                  [&](const Flag& flag) { return flag.is_input && unbuilt.contains(flag.value); });
    std::vector<const Task*> needs;
    for (auto& flag : step.flags) {
      if (const auto made = scheduled.tasks.find(flag.value);
          flag.is_input && made != scheduled.tasks.end()) {
        needs.push_back(made->second);
        flag = input_flag(made->second->step.output);
      }
    }
    const bool is_device_step =
        step.kind == StepKind::cuda_compile || step.kind == StepKind::device_link;
    // -lineinfo gives each call its source line. check_agreement shows that it changes no code.
    if (is_device_step && !step.has("G") && !step.has("lineinfo")) {
      step.flags.push_back(flag_of("-lineinfo"));
    }
    // Only the full report tells for which architecture and which kernels a notice was given.
    if (is_device_step && std::ranges::count(step.flags, flag_of("-Xptxas=-v")) == 0) {
      step.flags.push_back(flag_of("-Xptxas=-v"));
    }
    if (step.kind == StepKind::archive) {
      scheduled.archived.insert(needs.begin(), needs.end());
    }
    if (step.kind == StepKind::link) {
      pin_origin(step);
    }
    const auto* task = scheduled.tasks[step.output] = &build_runner.add(step, label, needs);
    if (is_device_step && !step.is_relocatable()) {
      scheduled.products.push_back(task);
    }
    scheduled.program = step.kind == StepKind::link ? task : nullptr;
  }
  return scheduled;
}

void add_build_times(ScheduledBuild& scheduled) {
  double compiling = 0;
  double linking = 0;
  double units = 0;
  for (const auto& [output, task] : scheduled.tasks) {
    if (task->step.kind == StepKind::cuda_compile) {
      compiling += task->seconds;
      ++units;
    } else if (task->step.kind == StepKind::device_link) {
      linking += task->seconds;
    }
  }
  scheduled.build.build_seconds = compiling + linking;
  scheduled.build.rebuild_seconds = compiling / units + linking;
}

void add_notices(ScheduledBuild& scheduled, const std::string& arch) {
  std::map<std::string, std::vector<Notice>> by_kernel;
  std::vector<Notice> others;
  const auto add = [](std::vector<Notice>& known, const std::vector<Notice>& notices) {
    std::ranges::copy_if(notices, std::back_inserter(known), [&](const Notice& notice) {
      return std::ranges::count(known, notice) == 0;
    });
  };
  for (const auto& [output, task] : scheduled.tasks) {
    if (const auto log = task->step.output.parent_path() / "log"; exists(log)) {
      const auto reading = read_log(read_file(log));
      add(others, reading.notices);
      for (const auto& kernel : reading.kernels) {
        if (!kernel.arch || architecture_key(kernel.arch) == architecture_key(arch)) {
          add(by_kernel[kernel.name], *kernel.notices);
        }
      }
    }
  }
  auto& build = scheduled.build;
  for (auto& row : build.kernels) {
    row.kernel.notices = by_kernel[stable_name(row.kernel.symbol)];
    add_callee_notices(others, row.kernel);
  }
  if (!build.is_usable()) {
    std::ranges::for_each(by_kernel, [&](const auto& said) { add(others, said.second); });
  }
  std::ranges::copy_if(others, std::back_inserter(build.notices), [&](const Notice& notice) {
    return std::ranges::none_of(build.kernels, [&](const AuditedKernel& row) {
      return std::ranges::count(*row.kernel.notices, notice) > 0;
    });
  });
}

void build_and_read(BuildRunner& build_runner, std::span<ScheduledBuild> builds,
                    const std::string& arch) {
  build_runner.run_tasks();
  std::map<const Task*, std::vector<Kernel>> kernels;
  std::vector<const Task*> products;
  for (auto& scheduled : builds) {
    for (const auto& [output, task] : scheduled.tasks) {
      if (task->failure && scheduled.build.is_usable()) {
        scheduled.build.status = Status::failed;
        scheduled.build.reason = task->failure;
        scheduled.products.clear();
      }
    }
    for (const auto* product : scheduled.products) {
      if (kernels.try_emplace(product).second) {
        products.push_back(product);
      }
    }
  }
  progress("reading the machine code");
  build_runner.in_parallel(products.size(), [&](std::size_t index) {
    kernels.at(products[index]) = kernels_in(build_runner, products[index]->step.output, arch);
  });
  for (auto& scheduled : builds) {
    if (!scheduled.build.is_usable()) {
      scheduled.build.edits.clear();
      scheduled.build.caveats.clear();
      scheduled.build.meaning_change.reset();
      add_notices(scheduled, arch);
      continue;
    }
    add_build_times(scheduled);
    // Each whole-program unit that uses a template has a copy of its kernel.
    std::set<std::pair<std::string, std::string>> seen;
    for (const auto* product : scheduled.products) {
      for (const auto& kernel : kernels[product]) {
        if (seen.emplace(kernel.symbol, kernel.code ? kernel.code->hash : "").second) {
          scheduled.build.kernels.push_back(
              {.kernel = kernel, .is_in_archive = scheduled.archived.contains(product)});
        }
      }
    }
    std::ranges::stable_sort(scheduled.build.kernels, {},
                             [](const auto& row) { return row.kernel.name; });
    add_notices(scheduled, arch);
  }
}

void check_meanings(BuildRunner& build_runner, std::span<ScheduledBuild> builds,
                    const std::string& arch) {
  std::vector<std::vector<MeaningCheck>> checks(builds.size());
  for (std::size_t index = 0; index < builds.size(); ++index) {
    for (const auto& merged : builds[index].merged_units) {
      if (builds[index].build.is_usable() && !builds[index].build.meaning_change) {
        checks[index].emplace_back(build_runner, arch, merged, builds[0].tasks);
      }
    }
  }
  build_runner.run_tasks();
  build_runner.in_parallel(builds.size(), [&](std::size_t index) {
    for (const auto& check : checks[index]) {
      if (!builds[index].build.meaning_change) {
        check.judge(builds[index].build);
      }
    }
  });
}

// Other builds may cure a device link that fails on a register cap. Any other failure is theirs
// too.
bool fails_on_register_cap(const AuditedBuild& build) {
  return std::ranges::any_of(
      build.notices, [](const Notice& notice) { return kind_of(notice).name == "register cap"; });
}

// No build can inline such code, so a report that left it unsaid would understate the gains.
void warn_of_prebuilt_code(const Target& target, Audit& audit) {
  std::set<Path> files;
  for (const auto& step : target.steps) {
    for (const auto& flag : step.flags) {
      if (flag.is_input && is_regular_file(Path(flag.value)) &&
          !scan::contains(flag.value, "libcudadevrt")) {
        files.insert(flag.value);
      }
    }
  }
  std::ranges::for_each(target.steps, [&](const BuildStep& step) { files.erase(step.output); });
  Words prebuilt;
  for (const auto& file : files) {
    if (scan::contains(MappedFile(file).bytes(), "__nv_relfatbin")) {
      prebuilt.push_back(shown_path(file));
    }
  }
  if (!prebuilt.empty()) {
    audit.warnings.push_back(fmt::format(
        "No command of this build makes {}. Its -rdc code is the same in every build here, and "
        "calls into it stay. If it is yours, record a build from clean.",
        listed(prebuilt, "or")));
  }
}

// The builds that --only asks for: one for each kind, or for each function of a kind.
std::vector<ModifiedBuild> modified_builds(const AsBuilt& project) {
  const auto& only = project.settings.only;
  std::vector<ModifiedBuild> builds;
  Words names{as_built};
  for (const auto& kind : build_kinds) {
    for (const auto& function : kind.functions != nullptr ? kind.functions(project) : Words{""}) {
      const auto& name =
          names.emplace_back(std::string(kind.name) + (function.empty() ? "" : ":") + function);
      if (!only.empty() &&
          std::ranges::none_of(only, [&](const auto& glob) { return matches_glob(glob, name); })) {
        continue;
      }
      auto& modified = builds.emplace_back(ModifiedBuild{{name}, project.target, function});
      if (project.units.empty()) {
        modified.refuse(
            Status::skipped,
            "no source is compiled with -rdc, so no call goes from one file to another");
      } else {
        kind.modify(project, modified);
      }
      if (auto& edits = modified.build.edits;
          !edits.empty() && !project.target.forced_arch.empty()) {
        edits.insert(edits.begin(),
                     by_hand("In every nvcc command, replace -arch, -code and -gencode with:",
                             {"-arch=" + project.target.forced_arch}));
      }
    }
  }
  for (const auto& glob : only) {
    if (std::ranges::none_of(names, [&](const auto& name) { return matches_glob(glob, name); })) {
      throw bad_input(fmt::format("--only {} matches no build", glob),
                      fmt::format("The builds are {}.", listed(names)));
    }
  }
  return builds;
}

} // namespace

std::vector<Path> rebuild_each_way(BuildRunner& build_runner, const Target& target,
                                   const AuditSettings& settings, bool links_programs,
                                   Audit& audit) {
  std::vector<ScheduledBuild> builds{
      schedule(build_runner, {{.name = as_built}, target}, links_programs)};
  build_and_read(build_runner, builds, audit.arch);
  if (!builds[0].build.is_usable() && !fails_on_register_cap(builds[0].build)) {
    throw tool_failed(
        fmt::format("{} does not build with its own commands: {}", target.name,
                    *builds[0].build.reason),
        fmt::format("Build it yourself first, so that its generated files and objects exist.{}",
                    target.has_guessed_link
                        ? " Its link is not known: record a whole build with "
                          "`callcost record`, or add libraries with --link-with."
                        : ""));
  }

  AsBuilt project{settings,   build_runner,    target,
                  audit.arch, builds[0].build, target.relocatable_units()};
  project.symbols.resize(project.units.size());
  build_runner.in_parallel(project.units.size(), [&](std::size_t index) {
    const auto* task = builds[0].tasks.at(project.units[index]->output);
    project.symbols[index] = device_symbols_of(build_runner, task->step.output);
  });
  for (const auto& modified : modified_builds(project)) {
    builds.push_back(schedule(build_runner, modified, links_programs));
  }
  build_and_read(build_runner, std::span(builds).subspan(1), audit.arch);
  check_meanings(build_runner, builds, audit.arch);

  std::vector<Path> programs;
  for (auto& scheduled : builds) {
    programs.push_back(scheduled.program != nullptr && scheduled.build.is_usable()
                           ? scheduled.program->step.output
                           : Path());
    audit.builds.push_back(std::move(scheduled.build));
  }
  warn_of_prebuilt_code(target, audit);
  audit.compiler_seconds = build_runner.seconds_spent();
  if (std::ranges::any_of(target.steps,
                          [](const auto& step) { return step.runs_nvcc() && step.has("G"); })) {
    audit.warnings.emplace_back(
        "This is a debug build (-G), which inlines nothing. Audit a release build.");
  }
  return programs;
}

} // namespace callcost
