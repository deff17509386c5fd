#include "experiment/cpu_rows.hpp"

#include "experiment/examine.hpp"
#include "experiment/measurement.hpp"
#include "experiment/variant_choice.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"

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

} // namespace

MatrixSettings cpu_settings(const Path& experiment) {
  return {.experiment = experiment,
          .architectures = {processor_architecture()},
          .toolkits = {find_toolkit()},
          .target = "cpu"};
}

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
  result.is_interrupted = interrupted();
  std::ranges::move(rows.groups, std::back_inserter(result.groups));
  std::ranges::move(rows.variants, std::back_inserter(result.variants));
  std::ranges::move(rows.warnings, std::back_inserter(result.warnings));
}

} // namespace callcost
