#include "experiment/examine.hpp"

#include "experiment/kept_calls.hpp"
#include "metrics/notices.hpp"
#include "metrics/occupancy.hpp"
#include "metrics/selection.hpp"
#include "model/error.hpp"
#include "model/names.hpp"
#include "model/products.hpp"
#include "read/code.hpp"
#include "read/cpu_listing.hpp"
#include "read/log.hpp"
#include "read/symbol.hpp"
#include "system/console.hpp"
#include "system/machine.hpp"
#include "system/parallel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace callcost {
namespace {

// The compiler's lines that say what is wrong. The report beside the source has the rest.
std::string summary_of_failure(const std::string& failure, const Path& folder) {
  constexpr int most_lines = 3;
  constexpr std::size_t longest_line = 500;
  std::istringstream lines(failure);
  std::string errors;
  int kept = 0;
  for (std::string line; kept < most_lines && std::getline(lines, line);) {
    if (line.find("error") != std::string::npos || line.find("fatal") != std::string::npos) {
      errors += (kept++ > 0 ? "\n" : "") + line.substr(0, longest_line);
    }
  }
  if (errors.empty() && failure.find("Segmentation fault") != std::string::npos) {
    errors = "the compiler itself crashed, with a segmentation fault. Try another toolkit.";
  }
  return fmt::format("it does not build: {}\nSee {}/.",
                     errors.empty() ? failure.substr(0, longest_line) : errors, shown_path(folder));
}

void make_relative(Kernel& kernel, const Path& folder) {
  kernel.for_each_file([&](std::string& file) { file = proximate(folder / file); });
}

// Why a build failed is often a notice: a register cap, or too much shared memory.
std::vector<Notice> notices_in(const std::string& failure) {
  auto reading = read_log(failure);
  for (const auto& kernel : reading.kernels) {
    std::ranges::copy(*kernel.notices, std::back_inserter(reading.notices));
  }
  return reading.notices;
}

// Both give the kernel and the functions that it may call.
std::vector<FunctionLines> read_cpu_products(const VariantSpec& spec, const Path& folder,
                                             Variant& variant) {
  const auto listing = read_file(folder / cpu_listing_file);
  variant.kernel = entry_of(spec, read_cpu_listing(listing, canonical(folder).string()));
  variant.kernel.arch = spec.arch;
  make_relative(variant.kernel, folder);
  variant.library = proximate(folder / cpu_library_file);
  return cpu_lines_reached(listing, variant.kernel.symbol);
}

std::vector<FunctionLines> read_cuda_products(const VariantSpec& spec, const Path& folder,
                                              const BuildRecord& record, Variant& variant) {
  std::string reports;
  for (const auto& report : record.reports) {
    reports += read_file(folder / report) + "\n";
  }
  const auto reading = read_log(reports);
  auto kernel = entry_of(spec, reading.kernels);
  kernel.arch = spec.arch;
  const auto bytes = read_file(folder / cubin_file);
  const auto cubin = parse_cubin(bytes);
  const bool needs_lines = spec.boundary_spec.keeps_call || spec.boundary_spec.call != "direct";
  const auto listing = parse_listing(read_file(folder / listing_file), LineTable(cubin),
                                     needs_lines ? canonical(folder).string() : "");
  add_machine_code(cubin, listing, kernel);
  kernel.awaits_link = false; // whatever the reports suggest, this cubin is the one that runs
  add_callee_notices(reading.notices, kernel);
  make_relative(kernel, folder);
  kernel.callee_spill_bytes = kernel.callee_spill_load_bytes = 0;
  std::vector<FunctionLines> reached;
  for (const auto* function : reached_functions(cubin, listing, kernel.symbol)) {
    reached.push_back(
        {function->is_kernel ? kernel.name : stable_name(function->symbol), function->lines});
    const auto report = std::ranges::find_if(reading.functions, [&](const FunctionReport& each) {
      return function->symbol == each.symbol || function->symbol.ends_with("$" + each.symbol);
    });
    if (report != reading.functions.end()) {
      *kernel.callee_spill_bytes += report->resources.spill_store_bytes.value_or(0);
      *kernel.callee_spill_load_bytes += report->resources.spill_load_bytes.value_or(0);
    }
  }
  variant.kernel = std::move(kernel);
  variant.cubin = proximate(folder / cubin_file);
  return reached;
}

} // namespace

std::optional<std::string> build_failure(const Product& product, const MatrixPaths& paths) {
  const auto record = parse_build_record(read_file(paths.record(product)));
  return record.failure ? std::optional(summary_of_failure(*record.failure, paths.folder(product)))
                        : std::nullopt;
}

Variant examine(const VariantSpec& spec, const Group& group, const MatrixPaths& paths) {
  const auto record = parse_build_record(read_file(paths.record(spec.product)));
  Variant variant{{.name = spec.name,
                   .kernel = {.arch = spec.arch},
                   .build_seconds = record.seconds,
                   .block = spec.block,
                   .grid = spec.grid},
                  spec.workload,
                  spec.boundary,
                  spec.group,
                  spec.baseline,
                  spec.target};
  variant.toolkit = record.toolkit;
  variant.flags = spec.flags;
  variant.elements = volume(group.elements);
  variant.reason = build_failure(spec.product, paths);
  if (record.failure && spec.target != VariantTarget::cpu) {
    variant.kernel.notices = notices_in(*record.failure);
  }
  std::vector<FunctionLines> reached;
  if (!variant.reason) {
    try {
      if (spec.target == VariantTarget::cpu) {
        reached = read_cpu_products(spec, paths.folder(spec.product), variant);
      } else {
        reached = read_cuda_products(spec, paths.folder(spec.product), record, variant);
      }
    } catch (const Error& error) {
      variant.reason = error.what();
    }
  }
  if (!variant.reason && group.host_code) {
    if (const auto failure = build_failure(*group.host_code, paths)) {
      variant.reason = "its host code cannot be used, since " + *failure;
    }
  }
  if (variant.cubin) {
    variant.occupancy = theoretical_occupancy(spec.arch, variant.kernel.resources,
                                              static_cast<std::int64_t>(volume(spec.block)),
                                              group.dynamic_shared_bytes);
  }
  if (variant.kernel.code) {
    const auto bodies = parse_bodies(read_file(paths.recipe(spec.product)));
    const auto check = check_calls(spec, bodies, variant.kernel, reached);
    variant.calls_callee = check.calls_callee;
    variant.lost_call = check.lost_call;
    variant.reason = check.failure ? check.failure : variant.reason;
  }
  variant.status = variant.reason ? Status::failed : Status::built;
  return variant;
}

RunResult examine_all(const Manifest& manifest, const MatrixSettings& settings,
                      const MatrixPaths& paths) {
  RunResult result{.experiment = std::filesystem::proximate(manifest.experiment),
                   .toolkit = settings.toolkits[0].version,
                   .arch = settings.architectures[0]};
  for (const auto& [name, flags] : inherited_flags()) {
    if (!flags.empty() && settings.target == VariantTarget::cuda) {
      result.warnings.push_back(
          fmt::format("Every variant was also built with {}, from {}.", flags, name));
    }
  }
  for (const auto& group : manifest.groups) {
    const auto elements = volume(group.elements);
    result.groups.push_back({group.name, group.about, elements, elements, group.unit,
                             group.tolerance, group.relative_tolerance, settings.target});
  }
  progress(fmt::format("reading {} variants", manifest.variants.size()));
  result.variants.resize(manifest.variants.size());
  for_each_in_parallel(manifest.variants.size(), usable_cores(), [&](std::size_t place) {
    const auto& spec = manifest.variants[place];
    result.variants[place] = examine(spec, *find_named(manifest.groups, spec.group), paths);
  });
  if (settings.target == VariantTarget::cpu) {
    const Processor processor{processor_name(), host_compiler_release()};
    for (auto& variant : result.variants) {
      variant.processor = processor;
    }
  }
  return result;
}

} // namespace callcost
