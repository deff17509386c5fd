#include "audit/architecture.hpp"

#include "model/architecture.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "project/build_step.hpp"
#include "project/discovery.hpp"
#include "project/links.hpp"
#include "project/machine_code.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"
#include "tools/gpus.hpp"
#include "tools/harness_client.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// The newest that the GPU runs, or the newest of all where there is no GPU. Empty for none.
std::string best_architecture(Words built, const std::optional<Device>& device) {
  std::erase_if(built, [&](const std::string& arch) { return device && !runs_on(arch, *device); });
  return built.empty() ? "" : std::ranges::max(built, {}, architecture_number);
}

// Starting the driver takes longer than a whole cached audit, so it is asked only to settle a
// choice.
std::optional<Device> device_to_suit(const Words& built, const ArchitectureRequest& request) {
  if (request.gpu || !request.named.empty() || std::set(built.begin(), built.end()).size() == 1) {
    return request.gpu;
  }
  const auto devices = list_devices(default_harness()).devices;
  return devices.empty() ? std::nullopt : std::optional(devices[0]);
}

Words architectures_of(const Target& target, const ArchitectureRequest& request) {
  const auto* link = target.first_step(StepKind::device_link);
  const auto* step = link != nullptr ? link : target.first_step(StepKind::cuda_compile);
  // Only nvcc knows what "native", "all" or no flag at all comes to.
  Words command{step->program, "--dryrun", "-x", "cu", "-c", "/dev/null"};
  for (const auto& flag : step->flags) {
    if (BuildStep::names_architecture(flag) || flag.name == "ccbin") {
      command.insert(command.end(), flag.words.begin(), flag.words.end());
    }
  }
  auto environment = without_inherited_flags();
  environment["NVCC_APPEND_FLAGS"] = dry_run_flag;
  const auto finished = run_process({command, step->folder, environment});
  if (!request.named.empty() && scan::contains(finished.errors, "Unsupported gpu architecture")) {
    return {};
  }
  if (!finished.succeeded()) {
    throw bad_input(fmt::format("{} refuses the flags of {}: {}", step->program.string(),
                                target.name, scan::trimmed(finished.errors, "\n")),
                    "Put the nvcc that built it first on PATH. For an architecture that this one "
                    "has dropped, give --arch.");
  }
  Words found;
  for (std::string_view rest = finished.errors; scan::contains(rest, "-arch=sm_");) {
    rest.remove_prefix(rest.find("-arch=sm_") + std::string_view("-arch=").size());
    found.emplace_back(scan::take_while(rest, scan::is_word));
  }
  return found;
}

void retarget(Target& target, const std::string& arch) {
  for (auto& step : target.steps) {
    if (!step.runs_nvcc()) {
      continue;
    }
    const bool had_lto = step.uses_lto();
    std::erase_if(step.flags, BuildStep::names_architecture);
    remove_lto(step.flags);
    step.flags.push_back(flag_of("-arch=" + arch));
    if (had_lto) {
      step.flags.push_back(flag_of("-dlto"));
    }
  }
}

// Otherwise the times would be of other code than the figures beside them.
void require_runnable(const std::string& arch, const ArchitectureRequest& request) {
  if (request.gpu && !runs_on(arch, *request.gpu)) {
    throw bad_input(
        fmt::format("{} ({}) cannot run code for {}", request.gpu->name, request.gpu->arch, arch),
        fmt::format("Build for {}, or leave the command out.", request.gpu->arch));
  }
}

} // namespace

Toolkit toolkit_of(Target& target) {
  const auto named = target.first_step(StepKind::cuda_compile)->program;
  const auto nvcc = named.has_parent_path() ? named : find_on_path(named);
  if (!nvcc.empty() && !exists(nvcc)) {
    throw bad_input(
        fmt::format("{} is built with {}, which is not here", target.name, nvcc.string()),
        "Audit it on the machine that builds it, or configure it again.");
  }
  auto toolkit = find_toolkit(nvcc);
  for (auto& step : target.steps) {
    step.program = step.program == "nvcc" ? toolkit.nvcc : step.program;
  }
  return toolkit;
}

void choose_architecture(Target& target, const Toolkit& toolkit, const ArchitectureRequest& request,
                         Audit& audit) {
  const auto built = architectures_of(target, request);
  const auto device = device_to_suit(built, request);
  auto& arch = audit.arch =
      request.named.empty() ? best_architecture(built, device) : request.named;
  if (arch.empty()) {
    arch = request.gpu || (built.empty() && device) ? device->arch : best_architecture(built, {});
  }
  if (std::ranges::count(built, arch) == 0) {
    const auto supported = supported_architectures(toolkit);
    if (std::ranges::count(supported,
                           fmt::format("sm_{}", architecture_number(arch).value_or(0))) == 0) {
      throw bad_input(arch.empty() ? target.name + " is built as PTX alone"
                                   : "this nvcc cannot build for " + arch,
                      fmt::format("Give --arch one of {}.", listed(supported, "or")));
    }
    audit.warnings.push_back(fmt::format(
        "Your build makes no machine code for {0}, so every build here has -arch={0} in "
        "place of its own architectures. Make that change first.",
        arch));
    retarget(target, arch);
  }
  require_runnable(arch, request);
}

std::string common_architecture(const BuildRunner& build_runner, const Path& one, const Path& other,
                                const ArchitectureRequest& request) {
  auto common = architectures_in(build_runner, one);
  const auto others = architectures_in(build_runner, other);
  std::erase_if(common, [&](const auto& arch) {
    return std::ranges::count(others, arch) == 0 ||
           (!request.named.empty() && arch != request.named);
  });
  auto arch = best_architecture(common, device_to_suit(common, request));
  arch = arch.empty() ? best_architecture(common, {}) : arch;
  if (arch.empty()) {
    throw bad_input(fmt::format("{} and {} have no kernels for {}", proximate(one).string(),
                                proximate(other).string(),
                                request.named.empty() ? "one architecture" : request.named),
                    "Build both for the same one.");
  }
  require_runnable(arch, request);
  return arch;
}

} // namespace callcost
