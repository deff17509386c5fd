// Chooses the GPU architecture that an audit reports on.

#include "model/architecture.hpp"
#include "audit/audit.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "project/build_step.hpp"
#include "project/machine_code.hpp"
#include "read/scan.hpp"
#include "system/environment.hpp"
#include "system/process.hpp"
#include "tools/gpus.hpp"
#include "tools/harness_client.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// The newest architecture that the GPU runs, or that was built if there is no GPU. Empty for none.
std::string best_architecture(Words built, const std::optional<Device>& device) {
  std::erase_if(built, [&](const std::string& arch) { return device && !runs_on(arch, *device); });
  return built.empty() ? "" : std::ranges::max(built, {}, architecture_number);
}

// Starting the driver takes longer than a whole cached audit, so the GPU is looked up only where
// there is a choice of architectures.
std::optional<Device> device_to_suit(const Words& built, const std::string& named,
                                     const std::optional<Device>& gpu) {
  if (gpu || !named.empty() || std::set(built.begin(), built.end()).size() == 1) {
    return gpu;
  }
  const auto devices = list_devices(default_harness()).devices;
  return devices.empty() ? std::nullopt : std::optional(devices[0]);
}

Words architectures_of(const Target& target, const std::string& named) {
  const auto* link = target.first_step(StepKind::device_link);
  const auto* step = link != nullptr ? link : target.first_step(StepKind::cuda_compile);
  // Only nvcc knows what "native", "all" or no flag at all comes to.
  Words command{step->program, "--dryrun", "-x", "cu", "-c", "/dev/null"};
  for (const auto& flag : step->flags) {
    if (flag.is_architecture() || flag.name == "ccbin") {
      command.insert(command.end(), flag.words.begin(), flag.words.end());
    }
  }
  auto environment = environment_for(*step);
  environment["NVCC_APPEND_FLAGS"] = dry_run_flag;
  const auto finished = run_process({command, step->folder, environment});
  if (!named.empty() && scan::contains(finished.errors, "Unsupported gpu architecture")) {
    return {};
  }
  if (!finished.succeeded()) {
    throw bad_input(fmt::format("{} refuses the flags of {}: {}", step->program.string(),
                                target.name, scan::trimmed(finished.errors, "\n")),
                    "Put the nvcc that built it first on PATH. If this nvcc no longer supports "
                    "the project's architecture, give --arch.");
  }
  Words found;
  for (std::string_view rest = finished.errors; scan::contains(rest, "-arch=sm_");) {
    rest.remove_prefix(rest.find("-arch=sm_") + std::string_view("-arch=").size());
    found.emplace_back(scan::take_while(rest, scan::is_word));
  }
  return found;
}

void retarget(Target& target, const std::string& arch) {
  target.system = BuildSystem::other; // No edit of its files would give these commands any more.
  target.forced_arch = arch;
  for (auto& step : target.steps) {
    if (!step.runs_nvcc()) {
      continue;
    }
    const bool had_lto = step.uses_lto();
    std::erase_if(step.flags, std::mem_fn(&Flag::is_architecture));
    remove_lto(step.flags);
    step.flags.push_back(flag_of("-arch=" + arch));
    if (had_lto) {
      step.flags.push_back(flag_of("-dlto"));
    }
  }
}

// A GPU that cannot run the architecture would time other code than the figures describe.
void require_runnable(const std::string& arch, const std::optional<Device>& gpu) {
  if (gpu && !runs_on(arch, *gpu)) {
    throw bad_input(fmt::format("{} ({}) cannot run code for {}", gpu->name, gpu->arch, arch),
                    fmt::format("Build for {}, or leave the command out.", gpu->arch));
  }
}

} // namespace

void choose_architecture(Target& target, const Toolkit& toolkit, const std::string& named,
                         const std::optional<Device>& gpu, Audit& audit) {
  const auto built = architectures_of(target, named);
  const auto device = device_to_suit(built, named, gpu);
  auto& arch = audit.arch = named.empty() ? best_architecture(built, device) : named;
  if (arch.empty()) {
    arch = gpu || (built.empty() && device) ? device->arch : best_architecture(built, {});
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
        "place of its own architectures. Make that change in your project first.",
        arch));
    retarget(target, arch);
  }
  require_runnable(arch, gpu);
}

std::string common_architecture(const BuildRunner& build_runner, const Path& one, const Path& other,
                                const std::string& named, const std::optional<Device>& gpu) {
  auto common = architectures_in(build_runner, one);
  const auto others = architectures_in(build_runner, other);
  std::erase_if(common, [&](const auto& arch) {
    return std::ranges::count(others, arch) == 0 || (!named.empty() && arch != named);
  });
  auto arch = best_architecture(common, device_to_suit(common, named, gpu));
  arch = arch.empty() ? best_architecture(common, {}) : arch;
  if (arch.empty()) {
    throw bad_input(fmt::format("{} and {} have no kernels for {}", proximate(one).string(),
                                proximate(other).string(),
                                named.empty() ? "a common architecture" : named),
                    "Build both for the same architecture.");
  }
  require_runnable(arch, gpu);
  return arch;
}

} // namespace callcost
