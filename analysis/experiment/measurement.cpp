#include "experiment/measurement.hpp"

#include "experiment/examine.hpp"
#include "experiment/symbols.hpp"
#include "model/architecture.hpp"
#include "model/products.hpp"
#include "stats/verdicts.hpp"
#include "system/console.hpp"
#include "tools/gpus.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

bool is_ready(const Variant& variant, const RunResult& result) {
  return variant.status == Status::built &&
         (variant.library || runs_on(variant.kernel.arch.value_or(""), *result.device));
}

void add_candidates(ComparisonGroup& comparison, const RunResult& result,
                    const Manifest& manifest) {
  for (const auto& variant : result.variants) {
    if (variant.group != comparison.group.name || !is_ready(variant, result)) {
      continue;
    }
    auto candidate = candidate_of(variant, comparison.group);
    const auto* baseline = find_named(result.variants, variant.baseline);
    if (baseline == &variant) {
      // The baseline goes first, since its output may be the others' reference.
      comparison.candidates.insert(comparison.candidates.begin(), candidate);
      continue;
    }
    candidate.baseline = variant.baseline;
    // Other flags may make a set-up kernel build other data for the very same timed kernel.
    candidate.is_identical = baseline != nullptr && are_identical(variant, *baseline) &&
                             (comparison.group.setups.empty() || variant.flags == baseline->flags);
    comparison.candidates.push_back(candidate);
  }
  for (const auto& limit : result.variants) {
    if (limit.group == comparison.group.limit && limit.group != comparison.group.name &&
        limit.name == limit.baseline && is_ready(limit, result) && !limit.is_empty_kernel() &&
        !comparison.candidates.empty()) {
      auto candidate = candidate_of(limit, *find_named(manifest.groups, limit.group));
      candidate.baseline = comparison.candidates[0].name;
      candidate.verify = false; // in its own group, against its own reference
      comparison.candidates.push_back(candidate);
    }
  }
}

void take_times(RunResult& result, GroupSummary& group,
                const std::vector<TimedCandidate>& candidates) {
  const auto conclusions = conclude(candidates);
  std::optional<std::size_t> limit;
  for (std::size_t place = 0; place < candidates.size(); ++place) {
    const auto* variant = find_named(result.variants, candidates[place].name);
    if (variant == nullptr || variant->group != group.name) {
      group.companions.push_back(candidates[place]);
      limit = variant != nullptr ? place : limit;
    }
  }
  for (auto& variant : result.variants) {
    const auto place = place_in(candidates, variant.name);
    if (variant.group != group.name || !place || !conclusions[*place].timing) {
      continue;
    }
    variant.status = Status::measured;
    variant.timing = conclusions[*place].timing;
    const auto* baseline = find_named(result.variants, variant.baseline);
    // An empty kernel against a working one is the very comparison that misleads.
    if (baseline == &variant) {
      variant.ratio = Ratio{.to = variant.name, .verdict = Verdict::same};
    } else if (baseline != nullptr && baseline->is_empty_kernel() == variant.is_empty_kernel()) {
      variant.ratio = conclusions[*place].ratio;
    }
    if (limit && !variant.is_empty_kernel()) {
      variant.limit_ratio = compare(candidates, *place, *limit).ratio;
    }
  }
}

void take_outcome(RunResult& result, const std::string& name, const ComparisonOutcome& outcome) {
  auto& group = *find_named(result.groups, name);
  group.elements = outcome.elements ? volume(*outcome.elements) : group.elements;
  for (auto& variant : result.variants) {
    if (variant.group == name) {
      variant.elements = group.elements;
      take_verification(variant, variant.name, outcome);
    }
  }
  if (!outcome.trials.empty()) {
    take_times(result, group, outcome.trials.back());
  }
  // A limit is verified in its own group, which may come before or after those that it serves.
  for (auto& variant : result.variants) {
    if (variant.limit_ratio && !find_named(result.variants, variant.limit_ratio->to)->is_sound()) {
      variant.limit_ratio.reset();
    }
  }
  take_warnings(result.warnings, outcome);
}

} // namespace

bool are_identical(const Row& one, const Row& other) {
  return one.has_code_of(other) && one.kernel.arch == other.kernel.arch &&
         one.kernel.resources.registers == other.kernel.resources.registers &&
         one.block == other.block && one.grid == other.grid;
}

Candidate candidate_of(const Row& row, const Group& group) {
  Candidate candidate{.name = row.name,
                      .cubin = row.cubin.value_or(""),
                      .library = row.library.value_or(""),
                      .symbol = row.kernel.symbol,
                      .registers = row.kernel.resources.registers,
                      .block = row.block,
                      .grid = row.grid,
                      .elements_per_thread = group.elements_per_thread};
  locate_symbols(group, candidate);
  return candidate;
}

ComparisonGroup open_comparison(const Group& group, const MatrixPaths& paths) {
  return {group, group.host_code ? paths.folder(*group.host_code) / host_library_file : ""};
}

std::string instrument_for(const std::string& arch, const Manifest& manifest,
                           const MatrixPaths& paths) {
  const auto& product = manifest.instruments.at(arch);
  if (const auto failure = build_failure(product, paths)) {
    throw tool_failed("the harness needs a kernel of its own, and " + *failure, "");
  }
  return paths.folder(product) / cubin_file;
}

void take_verification(Row& row, const std::string& name, const ComparisonOutcome& outcome) {
  const auto found = outcome.candidates.find(name);
  if (found == outcome.candidates.end()) {
    return;
  }
  row.max_error = found->second.max_error;
  row.checked = found->second.checked;
  if (found->second.reason) {
    row.status = found->second.status;
    row.reason = found->second.reason;
    if (row.reason->starts_with("the kernel faulted") && row.kernel.unbounded_stack) {
      *row.reason += ". Its stack has no bound, so it may need a larger `stack_limit`";
    }
  }
}

std::optional<std::size_t> place_in(const std::vector<TimedCandidate>& candidates,
                                    const std::string& name) {
  const auto* timed = find_named(candidates, name);
  return timed != nullptr ? std::optional(static_cast<std::size_t>(timed - candidates.data()))
                          : std::nullopt;
}

void measure(RunResult& result, const Manifest& manifest, const MatrixPaths& paths,
             JobSettings settings, const Path& harness, const std::function<void()>& after_group) {
  Job job{std::move(settings)};
  for (auto& variant : result.variants) {
    job.settings.target = variant.target;
    if (variant.cubin && is_ready(variant, result) && job.settings.instrument.empty()) {
      job.settings.instrument = instrument_for(*variant.kernel.arch, manifest, paths);
    } else if (variant.status == Status::built && !is_ready(variant, result)) {
      variant.reason = fmt::format("code for {} does not run on this {} GPU", *variant.kernel.arch,
                                   result.device->arch);
    }
  }
  std::vector<std::string> names;
  for (const auto& summary : result.groups) {
    auto comparison = open_comparison(*find_named(manifest.groups, summary.name), paths);
    add_candidates(comparison, result, manifest);
    if (!comparison.candidates.empty()) {
      job.comparisons.push_back(comparison);
      names.push_back(summary.name);
    }
  }
  if (job.comparisons.empty() && std::ranges::any_of(result.variants, &Row::is_sound)) {
    take_warnings(
        result.warnings,
        {.warnings = {"Nothing was timed: no variant is built for this GPU. Leave out --arch."}});
  }
  run_job(harness, job, [&](std::size_t index, const ComparisonOutcome& outcome) {
    take_outcome(result, names[index], outcome);
    after_group();
  });
}

} // namespace callcost
