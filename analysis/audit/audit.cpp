#include "audit/audit.hpp"

#include "audit/document.hpp"
#include "audit/program_timer.hpp"
#include "metrics/occupancy.hpp"
#include "model/names.hpp"
#include "project/machine_code.hpp"
#include "report/text.hpp"
#include "system/environment.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "tools/binaries.hpp"
#include "tools/gpus.hpp"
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

} // namespace

ExitCode run_audit(const AuditSettings& settings, const ResultOutput& output) {
  auto target = find_target(settings.build, settings.target);
  Audit audit{.target = target.name};
  const auto toolkit = toolkit_of(target);
  audit.toolkit = toolkit.version;
  const bool has_command = !settings.command.words.empty();
  std::vector<Path> binaries{target.binary};
  if (has_command || !settings.against.empty()) {
    require_built(target);
    warn_of_staleness(target, audit);
  }
  if (!settings.against.empty()) {
    audit.against = settings.against;
    binaries.push_back(other_binary(target, settings, audit));
  }
  const auto runner = has_command
                          ? std::optional(ProgramRunner(settings.command, binaries, toolkit))
                          : std::nullopt;
  const auto gpu = runner ? device_for_timing(*runner, audit) : std::nullopt;

  const InterruptGuard guard;
  const auto hash = short_hash(target.steps.back().output.string()).substr(0, 8);
  BuildRunner build_runner(settings.folder.empty() ? installation().cache / ("audit-" + hash)
                                                   : Path(settings.folder),
                           toolkit, settings.jobs);
  std::vector<Path> programs(binaries.rbegin(), binaries.rend());
  if (audit.against) {
    audit.arch = common_architecture(build_runner, programs[0], programs[1], settings.arch, gpu);
    audit.builds = {{"against"}, {as_built}};
    for (std::size_t index = 0; index < programs.size(); ++index) {
      for (auto& kernel : kernels_in(build_runner, programs[index], audit.arch)) {
        audit.builds[index].kernels.push_back({std::move(kernel)});
      }
    }
  } else {
    choose_architecture(target, toolkit, settings.arch, gpu, audit);
    build_runner.set_architecture(audit.arch);
    programs = rebuild_each_way(build_runner, target, settings, gpu.has_value(), audit);
    check_agreement(build_runner, target, audit);
  }
  for (auto& build : audit.builds) {
    for (auto& row : build.kernels) {
      row.occupancy = theoretical_occupancy(audit.arch, row.kernel.resources, settings.block_size);
      // A result that is shared should not name the folders of the machine that made it.
      row.kernel.for_each_file([](std::string& file) {
        file = file.starts_with('/') ? proximate(Path(file)).string() : file;
      });
    }
  }
  mark_code_changes(audit);
  if (gpu && !audit.builds[0].is_usable()) {
    audit.warnings.emplace_back("The command was not run, since your own build does not link.");
  } else if (gpu) {
    output.checkpoint(to_text(audit));
    audit.device = gpu;
    const auto lock = lock_device(*gpu);
    time_programs(*runner, binaries.back(), programs, settings.seconds, audit);
  }
  audit.advice = audit.against ? std::vector<Advice>() : advise(audit);
  output.deliver(to_text(audit), render_text(audit_document(audit, settings.shows_all, false)));
  if (!settings.patch.empty() && !audit.interrupted) {
    write_patch(audit, target, settings.patch);
  }
  // A build that does not compile is a finding, not a failure of the audit.
  const auto code = exit_code_of(audit.builds, audit.interrupted);
  return code == ExitCode::tool_failed ? ExitCode::done : code;
}

} // namespace callcost
