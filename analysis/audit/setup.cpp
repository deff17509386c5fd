#include "audit/setup.hpp"

#include "metrics/occupancy.hpp"
#include "system/environment.hpp"
#include "system/machine.hpp"
#include "tools/binaries.hpp"
#include "tools/harness_client.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// The toolkit of the target's own nvcc. Steps that name nvcc without a folder get its whole path.
Toolkit toolkit_of(Target& target) {
  const auto named = target.first_step(StepKind::cuda_compile)->program;
  const auto nvcc = named.has_parent_path() ? named : find_on_path(named);
  if (!nvcc.empty() && !exists(nvcc)) {
    throw bad_input(fmt::format("{} is built with {}, which is not on this machine", target.name,
                                nvcc.string()),
                    "Audit it on the machine that builds it, or configure it again.");
  }
  auto toolkit = find_toolkit(nvcc);
  for (auto& step : target.steps) {
    step.program = step.program == "nvcc" ? toolkit.nvcc : step.program;
  }
  return toolkit;
}

void require_built(const Target& target) {
  if (!target.is_linked()) {
    throw bad_input(target.name + " is a static library",
                    "Use --target to name a program that links to it.");
  }
  if (!is_regular_file(target.binary)) {
    throw bad_input(
        target.binary.empty() ? "no program of this build was found"
                              : proximate(target.binary).string() + " is not built",
        "Build it first, or name it with --binary. If it does not link, leave the command out.");
  }
}

void warn_of_staleness(const Target& target, Audit& audit) {
  if (const auto* newer = newer_source(target)) {
    audit.warnings.push_back(
        fmt::format("{} is older than {}. Build it again, unless you mean to audit the old one.",
                    proximate(target.binary).string(), proximate(newer->source).string()));
  }
}

std::optional<Device> device_for_timing(const ProgramRunner& runner, Audit& audit) {
  const auto device_list = list_devices(default_harness());
  if (device_list.is_broken) {
    throw tool_failed(device_list.absence, "See what nvidia-smi says, or leave the command out.");
  }
  if (device_list.devices.empty()) {
    audit.warnings.push_back(fmt::format("The command was not run: {}.", device_list.absence));
    return std::nullopt;
  }
  runner.tracer(); // A missing CUPTI should stop the audit before the builds, not after them.
  return device_list.devices[0];
}

Path other_binary(const Target& target, const AuditSettings& settings, Audit& audit) {
  Path binary = settings.against;
  if (!is_regular_file(binary) || content_of_file(binary) != Content::host_code) {
    const auto other =
        find_target(settings.against,
                    {.name = settings.target.name.empty() ? target.name : settings.target.name,
                     .configuration = settings.target.configuration});
    require_built(other);
    binary = other.binary;
  }
  if (equivalent(binary, target.binary)) {
    audit.warnings.push_back(
        fmt::format("{} is being compared with itself.", proximate(binary).string()));
  }
  return binary;
}

std::vector<Path> binaries_of(const Target& target, const AuditSettings& settings, Audit& audit) {
  if (!settings.command.words.empty() || !settings.against.empty()) {
    require_built(target);
    warn_of_staleness(target, audit);
  }
  if (settings.against.empty()) {
    return {target.binary};
  }
  audit.against = settings.against;
  return {target.binary, other_binary(target, settings, audit)};
}

Path folder_for(const Target& target, const AuditSettings& settings) {
  const auto hash = short_hash(target.steps.back().output.string()).substr(0, 8);
  return settings.folder.empty() ? installation().cache / ("audit-" + hash) : Path(settings.folder);
}

} // namespace

AuditSetup::AuditSetup(const AuditSettings& settings)
    : target(find_target(settings.build, settings.target)), audit{.target = target.name},
      toolkit(toolkit_of(target)), binaries(binaries_of(target, settings, audit)),
      runner(settings.command.words.empty()
                 ? std::nullopt
                 : std::optional(ProgramRunner(settings.command, binaries, toolkit))),
      gpu(runner ? device_for_timing(*runner, audit) : std::nullopt),
      folder(folder_for(target, settings)), build_runner(folder, toolkit, settings.jobs) {
  audit.toolkit = toolkit.version;
  if (gpu) {
    timing.emplace(settings, *runner, toolkit, target, binaries.back(), *gpu, audit);
  }
  if (audit.against) {
    audit.arch = common_architecture(build_runner, binaries[1], binaries[0], settings.arch, gpu);
  } else {
    choose_architecture(target, toolkit, settings.arch, gpu, audit);
    build_runner.set_architecture(audit.arch);
  }
}

void describe_kernels(Audit& audit, std::int64_t block_size) {
  for (auto& build : audit.builds) {
    for (auto& row : build.kernels) {
      row.occupancy = theoretical_occupancy(audit.arch, row.kernel.resources, block_size);
    }
  }
  mark_code_changes(audit);
  make_paths_relative(audit);
}

void make_paths_relative(Audit& audit) {
  for (auto& build : audit.builds) {
    for (auto& row : build.kernels) {
      row.for_each_file([](std::string& file) {
        file = file.starts_with('/') ? proximate(Path(file)).string() : file;
      });
    }
  }
}

} // namespace callcost
