#include "phases/candidates.hpp"

#include "model/names.hpp"
#include "phases/platforms.hpp"
#include "system/child_client.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/toolkit.hpp"
#include "tools/runtimes.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// How an API with several platforms finds them.
struct Loader {
  std::vector<LoneDriver> (*drivers)(const Path& folder);
  const char* variable;   // tells the loader where its drivers are
  const char* cpu_driver; // the need that gives any machine a device
};

constexpr Loader opencl_loader{opencl_drivers, "OCL_ICD_VENDORS", "pocl"};
constexpr Loader vulkan_loader{vulkan_drivers, "VK_DRIVER_FILES", "lavapipe"};

struct ApiProgram {
  ApiRow row;         // its name and API
  std::string target; // in harness/phases/apis/meson.build
  bool needs_cuda = false;
  std::string mode = "-";
  std::vector<std::string> needs; // to build it, as the runtime.toml files name them
  const Loader* loader = nullptr; // with neither this nor CUDA, it runs on the processor
};

// The first row on each piece of hardware is its baseline.
std::vector<ApiProgram> api_programs() {
  return {{{"cuda-pageable", "cuda"}, "cuda", true, "pageable"},
          {{"cuda-pinned", "cuda"}, "cuda", true, "pinned"},
          {{"cuda-streams", "cuda"}, "cuda", true, "streams"},
          {{"thrust-cuda", "thrust"}, "thrust-cuda", true},
          {{"thrust-openmp", "thrust"}, "thrust-openmp"},
          {{"opencl", "opencl"}, "opencl", false, "-", {"opencl"}, &opencl_loader},
          {{"vulkan", "vulkan"}, "vulkan", false, "-", {"vulkan", "glslang"}, &vulkan_loader}};
}

bool could_match_a_platform(const std::string& glob, const std::string& api) {
  const auto wildcard = glob.find_first_of("*?[");
  return glob.starts_with(api + "-") ||
         (wildcard != std::string::npos && api.starts_with(glob.substr(0, wildcard)));
}

// A pattern of --only is a workload, an API, a row, or WORKLOAD/ROW, and may be a glob. A row named
// after its API alone stands for all its platforms, before they are known.
bool matches_row(const std::string& pattern, const ApiRow& row) {
  const auto slash = pattern.find('/');
  const bool has_workload = slash != std::string::npos;
  if (matches_glob(pattern.substr(0, slash), row.workload) != has_workload) {
    return !has_workload;
  }
  const auto glob = has_workload ? pattern.substr(slash + 1) : pattern;
  return glob == row.api || matches_glob(glob, row.name) ||
         (row.name == row.api && could_match_a_platform(glob, row.api));
}

// A copy of each item for each workload on which it is chosen. Throws if a pattern matches nothing.
template <typename Item>
std::vector<Item> chosen_among(const std::vector<Item>& items,
                               const std::vector<std::string>& patterns,
                               const std::vector<PhasesWorkload>& workloads) {
  std::vector<Item> chosen;
  std::vector<std::string> names;
  for (const auto& workload : workloads) {
    names.push_back(workload.name);
    for (auto item : items) {
      item.row.workload = workload.name;
      if (patterns.empty() || std::ranges::any_of(patterns, [&](auto& pattern) {
            return matches_row(pattern, item.row);
          })) {
        chosen.push_back(item);
      }
    }
  }
  for (const auto& pattern : patterns) {
    if (std::ranges::none_of(chosen, [&](auto& item) { return matches_row(pattern, item.row); })) {
      std::vector<std::string> rows;
      std::ranges::transform(items, std::back_inserter(rows),
                             [](auto& item) { return item.row.name; });
      throw bad_input(
          fmt::format("no row matches --only {}", pattern),
          fmt::format("Choose {}, or a workload: {}.", listed(rows, "or"), listed(names, "or")));
    }
  }
  return chosen;
}

// What the search for candidates needs to know of this machine.
struct ApiSearch {
  const std::string& processor;
  const OptionalGpu& gpu;
  DetectedRuntimes detected;
  std::map<std::string, std::string> hardware; // by UUID
  Toolkit toolkit = find_toolkit();

  [[nodiscard]] MesonProject project() const {
    MesonProject project{installation().source_root / "harness/phases/apis",
                         {"-Dnvcc=" + toolkit.nvcc.string(), "-Dprocessor=" + processor}};
    if (!toolkit.library_folders.empty()) {
      project.options.push_back("-Dtoolkit_libraries=" + toolkit.library_folders[0].string());
    }
    // These options change when a runtime is installed or removed, and Meson then configures again.
    std::ranges::copy_if(detected.meson_options, std::back_inserter(project.options),
                         [](const std::string& option) { return option.starts_with("-Dfound="); });
    if (gpu.device) {
      project.options.push_back("-Darch=" + gpu.device->arch);
    }
    return project;
  }

  [[nodiscard]] bool is_installed(const std::string& need) const {
    return find_named(detected.needs, need)->home.has_value();
  }

  [[nodiscard]] ApiCandidate candidate_of(const ApiProgram& program, const Path& folder) const {
    ApiCandidate candidate{program.row, {folder / program.target, "0", program.mode}};
    auto& row = candidate.row;
    auto missing = program.needs;
    std::erase_if(missing, [&](const auto& need) { return is_installed(need); });
    if (!missing.empty()) {
      // The CPU driver is named too, so that one installation is enough.
      if (program.loader != nullptr && !is_installed(program.loader->cpu_driver)) {
        missing.emplace_back(program.loader->cpu_driver);
      }
      candidate.rule_out(Status::unavailable, how_to_install(detected, missing));
    } else if (const auto obstacle = gpu.obstacle_for(toolkit); program.needs_cuda && obstacle) {
      candidate.rule_out(gpu.status_without, *obstacle);
    } else if (program.needs_cuda) {
      row.device = row.hardware = gpu.device->name;
      row.device_kind = DeviceKind::gpu;
      row.driver = gpu.device->driver;
      candidate.command[1] = std::to_string(gpu.device->ordinal);
    } else if (program.loader == nullptr) {
      row.device = row.hardware = processor;
      row.device_kind = DeviceKind::cpu;
    }
    return candidate;
  }

  // Two cards of one model have one name, so only a UUID shows that it is the same chip.
  std::string hardware_of(const PlatformDevice& device) {
    if (device.kind == DeviceKind::cpu) {
      return processor;
    }
    const auto number = std::to_string(hardware.size() + 1);
    const bool is_taken = std::ranges::any_of(
        hardware, [&](const auto& known) { return known.second == device.name; });
    return hardware
        .try_emplace(device.uuid.empty() ? number : device.uuid,
                     is_taken ? device.name + " #" + number : device.name)
        .first->second;
  }

  // Adds a candidate for each platform, and `api` itself if a driver fails or there is no device.
  void add_platforms(ApiCandidates& found, ApiCandidate api, const Loader& loader,
                     double timeout_seconds) {
    progress("looking for devices of " + api.row.name);
    auto drivers = loader.drivers(found.folder.path());
    if (drivers.empty()) {
      drivers.push_back({"the loader's own drivers"}); // A loader can be built to look elsewhere.
    }
    std::vector<std::vector<std::string>> listings;
    std::vector<std::string> failures;
    for (const auto& driver : drivers) {
      auto reply = run_child({{api.command[0], "devices"}, found.folder.path(), driver.environment},
                             timeout_seconds);
      stop_if_interrupted();
      if (!reply.finished.succeeded()) {
        failures.push_back(fmt::format("the devices of {} could not be listed: {}", driver.file,
                                       reply.failure().what()));
        reply.messages.clear();
      }
      listings.push_back(reply.messages[MessageKind::device]);
    }
    const auto devices =
        one_for_each_platform(listings, gpu.device ? bare_uuid(gpu.device->uuid) : "");
    for (const auto& device : devices) {
      auto& [row, command, environment] = found.all.emplace_back(api);
      command[1] = std::to_string(device.index);
      environment = drivers[device.listing].environment;
      row.name += "-" + device.platform;
      row.device = device.name;
      row.device_kind = device.kind;
      row.hardware = hardware_of(device);
      row.driver = device.driver;
    }
    if (!failures.empty()) {
      api.rule_out(Status::failed, listed(failures));
    } else if (devices.empty()) {
      api.rule_out(
          Status::unavailable,
          is_installed(loader.cpu_driver)
              ? fmt::format("it lists no device, though {} is installed. See whether {} hides it.",
                            loader.cpu_driver, loader.variable)
              : "it lists no device, and " + how_to_install(detected, {loader.cpu_driver}));
    }
    if (api.row.reason) {
      found.all.push_back(api);
    }
  }
};

} // namespace

void ApiCandidate::rule_out(Status status, const std::string& reason) {
  command.clear();
  row.status = status;
  row.reason = reason;
  row.first_run.reset();
  row.runs.clear();
  row.steady_samples_ns.clear();
}

ApiCandidates find_api_candidates(const PhasesSettings& settings, const OptionalGpu& gpu,
                                  const PhasesResult& result) {
  auto programs = api_programs();
  const auto chosen = chosen_among(programs, settings.only, result.workloads);
  std::erase_if(programs, [&](const ApiProgram& program) {
    return std::ranges::none_of(chosen,
                                [&](auto& each) { return each.row.name == program.row.name; });
  });
  programs.push_back({{"plain-loop", plain_loop_api}, "plain"});

  const auto cache = installation().cache / ("phases-" + (gpu.device ? gpu.device->arch : "cpu"));
  const auto& build_folder = settings.build_folder.empty() ? cache : settings.build_folder;
  ApiSearch search{result.processor, gpu, detect_runtimes(build_folder)};
  if (gpu.device) {
    search.hardware[bare_uuid(gpu.device->uuid)] = gpu.device->name;
  }
  ApiCandidates found{MesonFolder(search.project(), build_folder)};
  std::vector<std::string> targets;
  for (const auto& program : programs) {
    if (!search.candidate_of(program, {}).row.reason) {
      targets.push_back(program.target);
    }
  }
  // All are built together, and one by one only to tell which failed.
  const bool is_all_built = !found.folder.build(targets);
  for (const auto& program : programs) {
    auto candidate = search.candidate_of(program, found.folder.path());
    if (const auto failure = is_all_built || candidate.row.reason
                                 ? std::nullopt
                                 : found.folder.why_unbuilt(program.target)) {
      candidate.rule_out(Status::failed, *failure);
    }
    if (program.loader != nullptr && !candidate.row.reason) {
      search.add_platforms(found, candidate, *program.loader, settings.timeout_seconds);
    } else {
      found.all.push_back(candidate);
    }
  }

  auto plain_loop = found.all.back();
  found.all.pop_back();
  found.all = chosen_among(found.all, settings.only, result.workloads);
  for (const auto& workload : result.workloads) {
    plain_loop.row.workload = workload.name;
    if (std::ranges::any_of(found.all, [&](auto& each) {
          return each.row.workload == workload.name && !each.row.reason;
        })) {
      found.all.push_back(plain_loop);
    }
  }
  return found;
}

} // namespace callcost
