// variant-test static|gpu BUILD_FOLDER NAME: the Meson test of one variant of the default matrix.

#include "cli/bench_options.hpp"
#include "experiment/examine.hpp"
#include "experiment/measurement.hpp"
#include "experiment/variant_choice.hpp"
#include "model/error.hpp"
#include "system/process.hpp"
#include "tools/gpus.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace callcost {
namespace {

constexpr int skipped = 77;
// Many of these run at once. It leaves each workload more elements than are checked.
constexpr std::uint64_t memory_limit_bytes = std::uint64_t{160} << 20;

void expect(bool holds, const std::string& otherwise) {
  if (!holds) {
    throw Error(ExitCode::check_failed, otherwise, "");
  }
}

int check_static(const Variant& variant) {
  const auto& kernel = variant.kernel;
  const auto& figures = kernel.resources;
  expect(figures.registers && figures.stack_bytes && figures.shared_bytes &&
             figures.spill_store_bytes && figures.spill_load_bytes && variant.occupancy,
         "a figure is unknown");
  const auto usage = output_of({{installation().cuobjdump, "-res-usage", variant.cubin.value()}});
  const auto record = fmt::format("Function {}:\n  REG:{} STACK:{} SHARED:{} ", kernel.symbol,
                                  *figures.registers, *figures.stack_bytes, *figures.shared_bytes);
  expect(usage.find(record) != std::string::npos,
         fmt::format("the reports say\n{}\nand cuobjdump says{}", record, usage));
  fmt::print("{}\n{} instructions in {}\n", record, kernel.code->instructions, *variant.cubin);
  return 0;
}

int check_on_gpu(const Variant& variant, const Manifest& manifest, const MatrixPaths& paths,
                 const Path& harness) {
  const auto device_list = list_devices(harness);
  expect(!device_list.is_broken, device_list.absence);
  if (device_list.devices.empty() ||
      !runs_on(variant.kernel.arch.value(), device_list.devices[0])) {
    fmt::print("{}\n", device_list.devices.empty() ? device_list.absence
                                                   : "built for another GPU; set -Darch");
    return skipped;
  }
  const auto lock = lock_device(device_list.devices[0], Sharing::shared);
  RunResult result{
      .device = device_list.devices[0], .groups = {{variant.group}}, .variants = {variant}};
  measure(
      result, manifest, paths,
      {.task = JobTask::verify, .timeout_seconds = 60, .memory_limit_bytes = memory_limit_bytes},
      harness, [] {});
  const auto& verified = result.variants[0];
  expect(verified.checked.has_value() && !verified.reason,
         verified.reason.value_or("not verified"));
  if (verified.max_error) {
    fmt::print("largest error {} in {} elements\n", *verified.max_error, *verified.checked);
  }
  return 0;
}

} // namespace
} // namespace callcost

int main(int count, char** words) {
  using namespace callcost;
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    const Path build = arguments.at(1);
    const MatrixPaths paths{build / "matrix", build / "variants/rules"};
    auto manifest = parse_manifest(read_file(paths.targets / "manifest.json"));
    choose_variants(manifest, {arguments.at(2)}, false);
    const auto variant = examine(manifest.variants.at(0), manifest.groups.at(0), paths);
    expect(variant.is_sound(), variant.reason.value_or(""));
    return arguments[0] == "static"
               ? check_static(variant)
               : check_on_gpu(variant, manifest, paths, build / "callcost-harness");
  } catch (const std::exception& error) {
    static_cast<void>(std::puts(error.what()));
    return 1;
  }
}
