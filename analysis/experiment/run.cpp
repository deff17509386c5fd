#include "experiment/run.hpp"

#include "experiment/causes/explanation.hpp"
#include "experiment/cluster/job_array.hpp"
#include "experiment/cluster/merging.hpp"
#include "experiment/cluster/shard_assignment.hpp"
#include "experiment/document.hpp"
#include "experiment/examine.hpp"
#include "experiment/excerpts.hpp"
#include "experiment/variant_choice.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "report/text.hpp"
#include "system/build_folder.hpp"
#include "system/console.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/process.hpp"
#include "tools/gpus.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

// A workload that cannot shrink would otherwise hold up the static figures for many minutes.
constexpr double longest_launch_seconds = 0.25;

RunResult timed_on_cpu(const RunResult& result, const MatrixSettings& settings, const Path& folder,
                       const JobSettings& job_settings) {
  auto manifest = read_manifest(settings, folder);
  // A variant that does not build for a GPU has had its error, and needs no second one.
  std::set<std::string> names;
  for (const auto& variant : result.variants) {
    if (variant.is_sound()) {
      names.insert(variant.name);
    }
  }
  choose_with_baselines(manifest, names);
  if (manifest.variants.empty()) {
    return {};
  }
  const Matrix matrix(settings, manifest, folder);
  matrix.build(products_of(manifest, false));
  auto rows = examine_all(manifest, settings, matrix.paths());
  measure(rows, manifest, matrix.paths(), job_settings, default_harness(), [] {});
  return rows;
}

void leave_out_failures(RunResult& rows) {
  std::vector<std::string> workloads;
  std::string first_cause;
  for (const auto& variant : rows.variants) {
    if (variant.status == Status::failed && std::ranges::count(workloads, variant.workload) == 0) {
      first_cause = workloads.empty() ? variant.name + ": " + *variant.reason : first_cause;
      workloads.push_back(variant.workload);
    }
  }
  const auto left_out = std::erase_if(
      rows.variants, [](const Variant& variant) { return variant.status == Status::failed; });
  std::erase_if(rows.groups, [&](const GroupSummary& group) {
    return std::ranges::count(rows.variants, group.name, &Variant::group) == 0;
  });
  if (left_out > 0) {
    rows.warnings.push_back(
        fmt::format("The CPU timings lack {} of {}; --target cpu gives each cause. {}",
                    left_out == 1 ? "a variant" : fmt::format("{} variants", left_out),
                    listed(workloads), first_cause));
  }
}

MatrixSettings cpu_settings(const Path& experiment) {
  return {.experiment = experiment,
          .architectures = {processor_architecture()},
          .toolkits = {find_toolkit()},
          .target = VariantTarget::cpu};
}

// Times the result's variants on the CPU too, as rows of their own. The user did not ask for them,
// so a variant that cannot run there is left out with a warning, and does not fail the run.
void add_cpu_rows(RunResult& result, const MatrixSettings& settings, const Path& folder,
                  JobSettings job_settings) {
  job_settings.timeout_seconds = std::min(job_settings.timeout_seconds, longest_launch_seconds);
  RunResult rows;
  try {
    rows = timed_on_cpu(result, settings, folder, job_settings);
  } catch (const Error& error) {
    if (error.code() != ExitCode::interrupted) {
      rows.warnings.push_back(fmt::format("There are no CPU timings: {}", error.what()));
    }
  }
  leave_out_failures(rows);
  if (std::ranges::count(rows.variants, Status::wrong, &Variant::status) > 0) {
    rows.warnings.emplace_back(
        "On the CPU, __CUDA_ARCH__ is not defined and fast intrinsics are exact. If the "
        "answers differ there on purpose, --target cuda leaves those rows out.");
  }
  result.interrupted = interrupted();
  std::ranges::move(rows.groups, std::back_inserter(result.groups));
  std::ranges::move(rows.variants, std::back_inserter(result.variants));
  std::ranges::move(rows.warnings, std::back_inserter(result.warnings));
}

MatrixSettings cuda_settings(const RunRequest& request) {
  constexpr const char* architecture_without_gpu = "sm_90";
  const auto& device = request.device;
  MatrixSettings settings{request.experiment, request.architectures};
  if (settings.architectures.empty()) {
    settings.architectures = {device ? device->arch : architecture_without_gpu};
  }
  // The baseline is built for the first architecture, so that must be one that this GPU runs.
  std::ranges::stable_partition(settings.architectures,
                                [&](const auto& arch) { return device && runs_on(arch, *device); });
  for (const auto& nvcc :
       request.compilers.empty() ? std::vector<std::string>{""} : request.compilers) {
    settings.toolkits.push_back(find_toolkit(nvcc));
    if (device) {
      require_driver_for(settings.toolkits.back(), *device);
    }
  }
  for (const auto& arch : settings.architectures) {
    require_architecture(arch, settings.toolkits);
  }
  return settings;
}

Path shared_folder(const RunRequest& request, const MatrixSettings& settings) {
  return request.build_folder.empty()             ? default_build_folder(settings)
         : settings.target == VariantTarget::cuda ? Path(request.build_folder)
                                                  : Path(request.build_folder) / "cpu";
}

// A shard has a folder of its own, so that it never waits for another's lock.
Path own_folder(const RunRequest& request, const MatrixSettings& settings) {
  const auto shared = shared_folder(request, settings);
  return request.shard ? shared / shard_name(request.shard->index, request.shard->count) : shared;
}

Path marked_folder(const RunRequest& request, const MatrixSettings& settings) {
  if (!request.build_folder.empty()) {
    mark_build_folder(request.build_folder, MesonFolder::lock_name);
  }
  mark_build_folder(shared_folder(request, settings), MesonFolder::lock_name);
  return own_folder(request, settings);
}

Manifest chosen_manifest(const RunRequest& request, const MatrixSettings& settings,
                         bool with_baselines) {
  const auto& profiled = request.profiled;
  auto manifest = read_manifest(settings, own_folder(request, settings));
  require_architectures(manifest, settings);
  choose_variants(manifest, profiled.empty() ? request.patterns : std::vector{profiled},
                  with_baselines);
  if (!profiled.empty() && manifest.variants.size() > 1) {
    throw bad_input(
        fmt::format("--profile {} matches {} variants", profiled, manifest.variants.size()),
        fmt::format("Name one, such as {}.", manifest.variants[0].name));
  }
  return manifest;
}

ExitCode run_on_slurm(const RunRequest& request, MatrixSettings settings, const Manifest& manifest,
                      const ResultOutput& output) {
  const auto asked = static_cast<int>(*request.slurm_tasks);
  JobArray array{.count = std::ranges::max(assign_shards(manifest, asked)),
                 .identity = identity_of(settings, request.given),
                 .is_timed = !request.is_static,
                 .sbatch_options = request.sbatch_options};
  if (array.count < asked) {
    note(fmt::format("there is work for only {} of the {} shards", array.count, asked));
  }
  if (request.architectures.empty()) {
    // The nodes find out their own architecture, so this only names the folder.
    settings.architectures = {fmt::format("{}-nodes", format_target(settings.target))};
  }
  const Path folder = weakly_canonical(absolute(
      request.build_folder.empty() ? default_build_folder(settings) : Path(request.build_folder)));
  mark_build_folder(folder, MesonFolder::lock_name);
  array.folder = folder / "slurm";
  array.command = {installation().programs / "callcost", "run", absolute(settings.experiment),
                   "--build-dir", folder};
  std::ranges::copy(forwarded(request.given), std::back_inserter(array.command));
  if (array.is_timed && settings.target == VariantTarget::cuda) {
    array.command.emplace_back("--need-gpu");
  }
  return run_job_array(array, output);
}

ExitCode profile(RunResult& result, const Manifest& manifest, const Matrix& matrix,
                 JobSettings settings) {
  settings.task = JobTask::launch;
  // A profiler replays the launch many times, and may wait for its user.
  settings.timeout_seconds = std::max(settings.timeout_seconds, 3600.0);
  const auto lock = lock_device(*result.device);
  measure(result, manifest, matrix.paths(), settings, default_harness(), [] {});
  const auto& variant = result.variants.at(0);
  if (variant.reason || interrupted()) {
    throw Error(interrupted() ? ExitCode::interrupted : ExitCode::tool_failed,
                variant.name + ": " + variant.reason.value_or("interrupted"), "");
  }
  note(fmt::format("launched {} once, as {}", variant.name, variant.kernel.name));
  return ExitCode::done;
}

void measure_all(const RunRequest& request, RunResult& result, const Manifest& manifest,
                 const MatrixSettings& settings, const Matrix& matrix, const ResultOutput& output) {
  // The saved result counts as interrupted until the run ends, in case the process is killed.
  result.interrupted = true;
  const auto save = [&] {
    const auto json = to_text(result);
    write_file(matrix.folder() / "result.json", json);
    output.checkpoint(json);
  };
  try {
    const auto lock = result.device ? lock_device(*result.device) : Descriptor();
    measure(result, manifest, matrix.paths(), request.job, default_harness(), save);
    if (request.explains && !interrupted()) {
      explain(result, manifest, settings, matrix, request.job, save);
    }
  } catch (const Error& error) {
    if (error.code() != ExitCode::interrupted) {
      throw;
    }
  }
  result.interrupted = interrupted();
}

ExitCode deliver_run(const RunResult& result, const Path& saved, const Matrix& matrix,
                     const ResultOutput& output) {
  const auto json = to_text(result);
  write_file(saved, json);
  output.deliver(json, render_text(run_document(result, false)));
  for (const auto& variant : result.variants) {
    if (!variant.is_sound() && !output.wants_text()) {
      warn(variant.name + (variant.processor ? " on the CPU: " : ": ") +
           variant.reason.value_or(""));
    }
  }
  note(fmt::format("sources, reports and machine code are in {}/, and this result is {}",
                   shown_path(matrix.paths().products), shown_path(saved)));
  return exit_code_of(result);
}

} // namespace

ExitCode run_experiment(const RunRequest& request, const ResultOutput& output) {
  const auto& device = request.device;
  const bool is_on_cpu = request.target == "cpu";
  const auto settings = is_on_cpu ? cpu_settings(request.experiment) : cuda_settings(request);
  const bool is_timed = device || (is_on_cpu && !request.is_static);
  const bool adds_cpu_rows = !device && !request.is_static && request.target.empty();
  // A shard that will add CPU rows must already hold every baseline that those rows need.
  const bool with_baselines =
      (is_timed || (adds_cpu_rows && request.shard)) && request.profiled.empty() && !request.lists;
  auto manifest = chosen_manifest(request, settings, with_baselines);
  if (request.slurm_tasks) {
    return run_on_slurm(request, settings, manifest, output);
  }
  auto shard = request.shard;
  if (shard) {
    shard = choose_shard(manifest, *shard, with_baselines);
    shard->identity = identity_of(settings, request.given);
  }
  if (request.lists) {
    for (const auto& variant : manifest.variants) {
      print(variant.name + "\n");
    }
    return ExitCode::done;
  }

  const InterruptGuard guard;
  check_declarations(settings, manifest.groups, own_folder(request, settings));
  const Matrix matrix(settings, manifest, marked_folder(request, settings));
  // A static run has its own file, so that it never replaces times.
  const Path saved = matrix.folder() / (is_timed ? "result.json" : "static.json");
  output.check_own_copy(saved);
  matrix.build(products_of(manifest, device.has_value()));
  matrix.note_checked(manifest.groups);
  auto result = examine_all(manifest, settings, matrix.paths());
  if (const auto what = shard ? difference(shard->identity, identity_of(settings, request.given))
                              : std::nullopt) {
    throw bad_input("the experiment was edited while this shard was built: see " + *what,
                    "Run it again.");
  }
  result.shard = std::move(shard);
  keep_excerpts(result);
  result.device = device;
  result.cold_l2 = request.job.cold_l2;
  if (!request.profiled.empty()) {
    return profile(result, manifest, matrix, request.job);
  }
  if (is_timed) {
    measure_all(request, result, manifest, settings, matrix, output);
  } else if (!request.is_static) {
    note(fmt::format(
        "{}, so {}{}. For times recorded on a GPU: callcost report {}", request.absence,
        adds_cpu_rows ? "only the CPU is timed" : "nothing is timed",
        request.explains ? " and nothing is explained" : "",
        quoted_command({shown_path(installation().source_root / "results/geodetic.json")})));
  }
  if (adds_cpu_rows) {
    const auto on_cpu = cpu_settings(request.experiment);
    add_cpu_rows(result, on_cpu, marked_folder(request, on_cpu), request.job);
    if (!interrupted()) {
      matrix.require_unchanged(products_of(manifest, false));
    }
  }
  return deliver_run(result, saved, matrix, output);
}

} // namespace callcost
