#include "phases/candidates.hpp"

#include "model/names.hpp"
#include "system/child_client.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/toolkit.hpp"
#include "tools/runtimes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {

struct ApiCandidates::Program {
  enum class Runs { on_cuda_gpu, on_processor, on_each_platform };

  RowChoice::Row row;
  std::string target; // in harness/phases/apis/meson.build
  Runs runs;
  std::string mode = "-";
  std::vector<std::string> needs; // to build it, as the runtime.toml files name them

  // Only for a program that runs on each platform.
  std::vector<LoneDriver> (*drivers)(const Path& folder) = nullptr;
  std::string cpu_driver;      // the need that gives any machine a device for it
  std::string driver_variable; // tells the API's loader where its drivers are
};

namespace {

using ApiProgram = ApiCandidates::Program;

// The first row on each piece of hardware is its baseline.
std::vector<ApiProgram> api_programs() {
  using enum ApiProgram::Runs;
  return {{{"cuda", "cuda-pageable"}, "cuda", on_cuda_gpu, "pageable"},
          {{"cuda", "cuda-pinned"}, "cuda", on_cuda_gpu, "pinned"},
          {{"cuda", "cuda-streams"}, "cuda", on_cuda_gpu, "streams"},
          {{"thrust", "thrust-cuda"}, "thrust-cuda", on_cuda_gpu},
          {{"thrust", "thrust-openmp"}, "thrust-openmp", on_processor},
          {{"opencl", "opencl"},
           "opencl",
           on_each_platform,
           "-",
           {"opencl"},
           opencl_drivers,
           "pocl",
           "OCL_ICD_VENDORS"},
          {{"vulkan", "vulkan"},
           "vulkan",
           on_each_platform,
           "-",
           {"vulkan", "glslang"},
           vulkan_drivers,
           "lavapipe",
           "VK_DRIVER_FILES"}};
}

MesonProject apis_project(const PhasesMachine& machine, const DetectedRuntimes& detected) {
  MesonProject project{
      installation().source_root / "harness/phases/apis",
      {"-Dnvcc=" + find_toolkit().nvcc.string(), "-Dprocessor=" + machine.processor}};
  // These options change when a runtime is installed or removed, and Meson then configures again.
  std::ranges::copy_if(detected.meson_options, std::back_inserter(project.options),
                       [](const std::string& option) { return option.starts_with("-Dfound="); });
  if (machine.gpu.device) {
    project.options.push_back("-Darch=" + machine.gpu.device->arch);
  }
  return project;
}

ApiCandidate ruled_out(ApiCandidate candidate, Status status, const std::string& reason) {
  candidate.row.status = status;
  candidate.row.reason = reason;
  candidate.command.clear();
  return candidate;
}

} // namespace

std::vector<RowChoice::Row> possible_rows() {
  std::vector<RowChoice::Row> rows;
  for (const auto& program : api_programs()) {
    rows.push_back(program.row);
  }
  return rows;
}

ApiCandidates::ApiCandidates(PhasesMachine machine, const RowChoice& choice,
                             const Path& build_folder, double timeout_seconds)
    : machine_(std::move(machine)), detected_(detect_runtimes(build_folder)),
      folder_(apis_project(machine_, detected_), build_folder) {
  if (machine_.gpu.device) {
    hardware_[bare_uuid(machine_.gpu.device->uuid)] = machine_.gpu.device->name;
  }

  auto programs = api_programs();
  std::erase_if(programs, [&](const auto& program) { return !choice.has_any_of(program.row); });
  const Program plain{{"none", "plain-loop"}, "plain", Program::Runs::on_processor};
  std::vector targets{plain.target};
  for (const auto& program : programs) {
    if (missing_of(program).empty() &&
        (machine_.gpu.device || program.runs != Program::Runs::on_cuda_gpu)) {
      targets.push_back(program.target);
    }
  }
  is_all_built_ = !folder_.build(targets);

  plain_loop_ = built(plain);
  for (const auto& program : programs) {
    auto candidate = built(program);
    if (program.runs == Program::Runs::on_each_platform && !candidate.command.empty()) {
      add_platforms(candidate, program, timeout_seconds);
    } else {
      all_.push_back(std::move(candidate));
    }
  }
  std::vector<RowChoice::Row> found;
  for (const auto& candidate : all_) {
    found.push_back({candidate.row.api, candidate.row.name});
  }
  choice.require_matches(found);
}

std::vector<std::string> ApiCandidates::missing_of(const Program& program) const {
  const auto is_installed = [&](const auto& name) {
    return find_named(detected_.needs, name)->home.has_value();
  };
  auto missing = program.needs;
  std::erase_if(missing, is_installed);
  // The CPU driver is named too, so that one installation is enough.
  if (!missing.empty() && !is_installed(program.cpu_driver)) {
    missing.push_back(program.cpu_driver);
  }
  return missing;
}

ApiCandidate ApiCandidates::built(const Program& program) const {
  ApiCandidate candidate{{.name = program.row.name, .api = program.row.api},
                         {folder() / program.target, "0", program.mode}};
  auto& row = candidate.row;
  if (program.runs == Program::Runs::on_processor) {
    row.device = row.hardware = machine_.processor;
    row.device_kind = DeviceKind::cpu;
  } else if (program.runs == Program::Runs::on_cuda_gpu && machine_.gpu.device) {
    row.device = row.hardware = machine_.gpu.device->name;
    row.device_kind = DeviceKind::gpu;
    row.driver = machine_.gpu.device->driver;
    candidate.command[1] = std::to_string(machine_.gpu.device->ordinal);
  } else if (program.runs == Program::Runs::on_cuda_gpu) {
    return ruled_out(candidate, machine_.gpu.status_without, machine_.gpu.reason_without);
  }
  if (const auto missing = missing_of(program); !missing.empty()) {
    return ruled_out(candidate, Status::unavailable, how_to_install(detected_, missing));
  }
  if (const auto failure = is_all_built_ ? std::nullopt : folder_.why_unbuilt(program.target)) {
    return ruled_out(candidate, Status::failed, *failure);
  }
  return candidate;
}

void ApiCandidates::add_platforms(const ApiCandidate& api, const Program& program,
                                  double timeout_seconds) {
  progress("looking for devices of " + api.row.name);
  auto drivers = program.drivers(folder());
  if (drivers.empty()) {
    drivers.push_back({"the loader's own drivers"}); // A loader can be built to look elsewhere.
  }
  std::vector<std::vector<std::string>> listings;
  std::vector<std::string> failures;
  for (const auto& driver : drivers) {
    auto reply =
        run_child({{api.command[0], "devices"}, folder(), driver.environment}, timeout_seconds);
    stop_if_interrupted();
    if (!reply.finished.succeeded()) {
      failures.push_back(fmt::format("the devices of {} could not be listed: {}", driver.file,
                                     reply.failure().what()));
      reply.messages.clear();
    }
    listings.push_back(reply.messages[MessageKind::device]);
  }
  const auto devices = one_for_each_platform(
      listings, machine_.gpu.device ? bare_uuid(machine_.gpu.device->uuid) : "");
  for (const auto& device : devices) {
    auto& [row, command, environment] = all_.emplace_back(api);
    command[1] = std::to_string(device.index);
    environment = drivers[device.listing].environment;
    row.name += "-" + device.platform;
    row.device = device.name;
    row.device_kind = device.kind;
    row.hardware = hardware_of(device);
    row.driver = device.driver;
  }
  if (!failures.empty()) {
    all_.push_back(ruled_out(api, Status::failed, listed(failures)));
  } else if (devices.empty()) {
    all_.push_back(ruled_out(
        api, Status::unavailable,
        find_named(detected_.needs, program.cpu_driver)->home
            ? fmt::format("it lists no device, though {} is installed. See whether {} hides it.",
                          program.cpu_driver, program.driver_variable)
            : "it lists no device, and " + how_to_install(detected_, {program.cpu_driver})));
  }
}

// Two cards of one model have one name, so only a UUID shows that it is the same chip.
std::string ApiCandidates::hardware_of(const PlatformDevice& device) {
  if (device.kind == DeviceKind::cpu) {
    return machine_.processor;
  }
  const auto number = std::to_string(hardware_.size() + 1);
  const bool is_taken = std::ranges::any_of(
      hardware_, [&](const auto& known) { return known.second == device.name; });
  return hardware_
      .try_emplace(device.uuid.empty() ? number : device.uuid,
                   is_taken ? device.name + " #" + number : device.name)
      .first->second;
}

} // namespace callcost
