#include "audit/rebuild.hpp"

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

Rebuild schedule(BuildRunner& build_runner, const ModifiedBuild& modified, BuildExtent extent,
                 const std::string& arch) {
  const bool links_program = extent == BuildExtent::program;
  Rebuild rebuild{modified.build};
  rebuild.merged_units = modified.merged_units;
  if (!modified.build.is_usable()) {
    return rebuild;
  }
  const auto label = modified.build.name.substr(0, modified.build.name.find(':'));
  std::set<Path> unbuilt; // host objects, which are not needed to read the kernels
  for (auto step : modified.target.steps) {
    const auto output = step.output;
    if (extent == BuildExtent::cubins) {
      if (step.kind != StepKind::cuda_compile) {
        continue;
      }
      make_cubin_only(step, arch);
    }
    const bool is_made = exists(step.output) && step.patched_files.empty();
    if (step.kind == StepKind::host_compile && (is_made || !links_program)) {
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
      if (const auto made = rebuild.tasks.find(flag.value);
          flag.is_input && made != rebuild.tasks.end()) {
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
      rebuild.archived.insert(needs.begin(), needs.end());
    }
    if (step.kind == StepKind::link) {
      pin_origin(step);
    }
    const auto* task = rebuild.tasks[output] = &build_runner.add(step, label, needs);
    if (is_device_step && !step.is_relocatable()) {
      rebuild.products.push_back(task);
    }
    rebuild.link = step.kind == StepKind::link ? task : nullptr;
  }
  return rebuild;
}

void add_build_times(Rebuild& rebuild) {
  double compiling = 0;
  double linking = 0;
  double units = 0;
  for (const auto& [output, task] : rebuild.tasks) {
    if (task->step.kind == StepKind::cuda_compile) {
      compiling += task->seconds;
      ++units;
    } else if (task->step.kind == StepKind::device_link) {
      linking += task->seconds;
    }
  }
  rebuild.build.build_seconds = compiling + linking;
  rebuild.build.rebuild_seconds = compiling / units + linking;
}

void add_notices(Rebuild& rebuild, const std::string& arch) {
  std::map<std::string, std::vector<Notice>> by_kernel;
  std::vector<Notice> others;
  const auto add = [](std::vector<Notice>& known, const std::vector<Notice>& notices) {
    std::ranges::copy_if(notices, std::back_inserter(known), [&](const Notice& notice) {
      return std::ranges::count(known, notice) == 0;
    });
  };
  for (const auto& [output, task] : rebuild.tasks) {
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
  auto& build = rebuild.build;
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

void build_and_read(BuildRunner& build_runner, std::span<Rebuild> builds, const std::string& arch) {
  build_runner.run_tasks();
  std::map<const Task*, std::pair<std::vector<Kernel>, std::int64_t>> code; // with its bytes
  std::vector<const Task*> products;
  for (auto& rebuild : builds) {
    for (const auto& [output, task] : rebuild.tasks) {
      if (task->failure && rebuild.build.is_usable()) {
        rebuild.build.status = Status::failed;
        rebuild.build.reason = task->failure;
        rebuild.is_unfinished = task->is_unfinished;
        rebuild.products.clear();
      }
    }
    for (const auto* product : rebuild.products) {
      if (code.try_emplace(product).second) {
        products.push_back(product);
      }
    }
  }
  progress("reading the machine code");
  build_runner.in_parallel(products.size(), [&](std::size_t index) {
    const auto& file = products[index]->step.output;
    code.at(products[index]) = {kernels_in(build_runner, file, arch),
                                code_bytes_in(build_runner, file, arch)};
  });
  for (auto& rebuild : builds) {
    if (!rebuild.build.is_usable()) {
      rebuild.build.edits.clear();
      rebuild.build.caveats.clear();
      rebuild.build.meaning_change.reset();
      add_notices(rebuild, arch);
      continue;
    }
    add_build_times(rebuild);
    // Each whole-program unit that uses a template has a copy of its kernel.
    std::set<std::pair<std::string, std::string>> seen;
    for (const auto* product : rebuild.products) {
      const auto& [kernels, bytes] = code[product];
      rebuild.build.code_bytes = rebuild.build.code_bytes.value_or(0) + bytes;
      for (const auto& kernel : kernels) {
        if (seen.emplace(kernel.symbol, kernel.code ? kernel.code->hash : "").second) {
          rebuild.build.kernels.push_back(
              {.kernel = kernel, .is_in_archive = rebuild.archived.contains(product)});
        }
      }
    }
    std::ranges::stable_sort(rebuild.build.kernels, {},
                             [](const auto& row) { return row.kernel.name; });
    add_notices(rebuild, arch);
  }
}

void check_meanings(BuildRunner& build_runner, std::span<Rebuild> builds, const std::string& arch,
                    const Rebuild& own) {
  std::vector<std::vector<MeaningCheck>> checks(builds.size());
  for (std::size_t index = 0; index < builds.size(); ++index) {
    for (const auto& merged : builds[index].merged_units) {
      if (builds[index].build.is_usable() && !builds[index].build.meaning_change) {
        checks[index].emplace_back(build_runner, arch, merged, own.tasks);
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

} // namespace

Path Rebuild::program() const {
  return link != nullptr && build.is_usable() ? link->step.output : Path();
}

Rebuilder::Rebuilder(BuildRunner& build_runner, const Target& target, const AuditSettings& settings,
                     BuildExtent extent, Audit& audit)
    : build_runner_(build_runner), arch_(audit.arch),
      project_{settings, build_runner, target, arch_, audit, target.relocatable_units()} {
  own_ = make({{{as_built}, target}}, extent).at(0);
  audit.builds = {own_.build};
  if (!own_.build.is_usable() && !fails_on_register_cap(own_.build)) {
    throw tool_failed(
        fmt::format("{} does not build with its own commands: {}", target.name, *own_.build.reason),
        fmt::format("Build it yourself first, so that its generated files and objects exist.{}",
                    target.has_guessed_link
                        ? " Its link is not known: record a whole build with "
                          "`callcost record`, or add libraries with --link-with."
                        : ""));
  }
  check_agreement(build_runner, target, audit);
  project_.symbols.resize(project_.units.size());
  build_runner.in_parallel(project_.units.size(), [&](std::size_t index) {
    const auto* task = own_.tasks.at(project_.units[index]->output);
    project_.symbols[index] = device_symbols_of(build_runner, task->step.output);
  });
  warn_of_prebuilt_code(target, audit);
  if (std::ranges::any_of(target.steps,
                          [](const auto& step) { return step.runs_nvcc() && step.has("G"); })) {
    audit.warnings.emplace_back(
        "This is a debug build (-G), which inlines nothing. Audit a release build.");
  }
}

std::vector<Rebuild> Rebuilder::make(const std::vector<ModifiedBuild>& modified,
                                     BuildExtent extent) {
  std::vector<Rebuild> builds;
  builds.reserve(modified.size());
  for (const auto& each : modified) {
    builds.push_back(schedule(build_runner_, each, extent, arch_));
  }
  build_and_read(build_runner_, builds, arch_);
  check_meanings(build_runner_, builds, arch_, own_);
  return builds;
}

std::vector<ModifiedBuild> modified_builds(const AsBuilt& project) {
  const auto& only = project.settings.only;
  std::vector<ModifiedBuild> builds;
  Words names{as_built};
  for (const auto& kind : build_kinds) {
    if (!kind.is_remedy() && !project.units.empty()) {
      continue;
    }
    for (const auto& function : kind.functions != nullptr ? kind.functions(project) : Words{""}) {
      const auto& name =
          names.emplace_back(std::string(kind.name) + (function.empty() ? "" : ":") + function);
      if (!project.settings.asks_for(name)) {
        continue;
      }
      auto& modified = builds.emplace_back(ModifiedBuild{{name}, project.target, function});
      if (kind.is_remedy() && project.units.empty()) {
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

} // namespace callcost
