#include "experiment/causes/explanation.hpp"

#include "experiment/causes/controls.hpp"
#include "experiment/causes/counting.hpp"
#include "experiment/causes/remedies.hpp"
#include "experiment/examine.hpp"
#include "experiment/variant_choice.hpp"
#include "read/cubin.hpp"
#include "stats/verdicts.hpp"
#include "system/interrupt.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

// A share is a difference of differences, so it needs more module loads than a verdict does.
constexpr std::size_t least_loads = checkpoints[1];

struct Explanation {
  Variant* variant = nullptr;
  SlowerVariant slower;
  std::vector<ControlStep> steps;
  std::vector<RemedyPlan> plans;
  std::vector<Remedy> remedies;
};

void raise_registers(Row& control, const Path& folder) {
  const auto registers = *control.kernel.resources.registers;
  const Path held = folder / fmt::format("{}-{}.cubin", control.kernel.code->hash, registers);
  create_directories(folder);
  write_file(held,
             with_register_count(read_file(*control.cubin), control.kernel.symbol, registers));
  control.cubin = proximate(held);
}

// The candidates that are timed to explain one group's variants. Identical rows share one
// candidate, so they differ by exactly 0.
class CandidateSet {
public:
  explicit CandidateSet(ComparisonGroup comparison) : comparison_(std::move(comparison)) {}

  void add(const Row& row, const Row* baseline) {
    if (!row.is_sound() || identical_to(row) != nullptr) {
      return;
    }
    auto candidate = candidate_of(row, comparison_.group);
    candidate.name = fmt::format("{} ({})", row.name, rows_.size());
    candidate.baseline = baseline != nullptr ? name_of(*baseline) : "";
    comparison_.candidates.push_back(candidate);
    rows_.push_back(row);
    rows_.back().name = candidate.name;
  }

  [[nodiscard]] const ComparisonGroup& comparison() const { return comparison_; }

  // Gives the row its verification and its time, and its ratio to `baseline`.
  void fill_in(Row& row, const Row& baseline, const ComparisonOutcome& outcome) const {
    row.timing.reset();
    row.ratio.reset();
    if (!row.is_sound()) {
      return;
    }
    row.status = Status::built;
    take_verification(row, name_of(row), outcome);
    const auto candidates =
        outcome.trials.empty() ? std::vector<TimedCandidate>() : outcome.trials.back();
    const auto place = place_in(candidates, name_of(row));
    const auto other = place_in(candidates, name_of(baseline));
    if (!place || !other) {
      return;
    }
    const auto conclusion = compare(candidates, *place, *other);
    row.timing = conclusion.timing;
    row.ratio = place == other ? Ratio{.verdict = Verdict::same} : conclusion.ratio;
    if (row.timing && row.ratio) {
      row.status = Status::measured;
      row.ratio->to = baseline.name;
    }
  }

private:
  [[nodiscard]] const Row* identical_to(const Row& row) const {
    const auto same =
        std::ranges::find_if(rows_, [&](const Row& each) { return are_identical(each, row); });
    return same != rows_.end() ? &*same : nullptr;
  }
  [[nodiscard]] std::string name_of(const Row& row) const {
    const auto* same = identical_to(row);
    return same != nullptr ? same->name : "";
  }

  ComparisonGroup comparison_;
  std::vector<Row> rows_;
};

void add_candidates(CandidateSet& set, Explanation& explanation, const RunResult& result,
                    const Path& held_folder) {
  const auto& slower = explanation.slower;
  // The group's first baseline goes first, since its output may be the reference.
  const auto* root = find_named(result.variants, slower.baseline->baseline);
  set.add(*root, nullptr);
  set.add(*slower.baseline, root);
  set.add(*slower.variant, slower.baseline);
  for (auto& step : explanation.steps) {
    for (auto* control : {&step.before, &step.after}) {
      if (control->is_held) {
        raise_registers(*control, held_folder);
      }
      set.add(*control, slower.baseline);
    }
  }
  for (const auto& remedy : explanation.remedies) {
    set.add(remedy, slower.variant);
  }
}

void take_outcome(const CandidateSet& set, Explanation& explanation,
                  const ComparisonOutcome& outcome) {
  auto& variant = *explanation.variant;
  const auto& baseline = *explanation.slower.baseline;
  Row again = variant;
  set.fill_in(again, baseline, outcome);
  if (interrupted() && !again.ratio) {
    return;
  }
  again.name = "the variant itself";
  variant.controls = {again};
  for (auto& step : explanation.steps) {
    set.fill_in(step.after, step.before, outcome);
    set.fill_in(step.before, baseline, outcome);
    if (!are_identical(step.before, baseline) && step.before.name != variant.controls.back().name &&
        !are_identical(step.before, variant.controls.back())) {
      variant.controls.push_back(step.before);
    }
    if (step.after.name != variant.controls.back().name) {
      variant.controls.push_back(step.after);
    }
  }
  variant.cause = cause_from(again.ratio, explanation.steps);
  for (auto& remedy : explanation.remedies) {
    set.fill_in(remedy, variant, outcome);
  }
  variant.remedies = ranked(explanation.remedies);
}

BuiltRows build_derived(const MatrixSettings& settings, const Manifest& manifest,
                        const Matrix& matrix) {
  const auto derived = read_manifest(settings);
  const Matrix derived_matrix(settings, derived, matrix.folder() / "explain");
  derived_matrix.build(products_of(derived, false));
  matrix.require_unchanged(products_of(manifest, false));
  BuiltRows rows;
  for (const auto& spec : derived.variants) {
    auto group = *find_named(manifest.groups, spec.group);
    group.host_code.reset(); // it lies in the other folder, and is known to be sound
    rows[spec.name] = examine(spec, group, derived_matrix.paths());
  }
  return rows;
}

} // namespace

void explain(RunResult& result, const Manifest& manifest, MatrixSettings matrix_settings,
             const Matrix& matrix, JobSettings settings, const std::function<void()>& after_group) {
  std::vector<Explanation> explanations;
  for (auto& variant : result.variants) {
    if (variant.ratio && variant.ratio->verdict == Verdict::slower && !variant.is_empty_kernel()) {
      const SlowerVariant slower{&variant, find_named(result.variants, variant.baseline),
                                 find_named(manifest.variants, variant.name),
                                 find_named(manifest.variants, variant.baseline),
                                 find_named(manifest.groups, variant.group)};
      explanations.push_back(
          {.variant = &variant, .slower = slower, .plans = plan_remedies(slower)});
      std::ranges::copy(control_builds(slower), std::back_inserter(matrix_settings.derived));
      for (const auto& plan : explanations.back().plans) {
        if (plan.build) {
          matrix_settings.derived.push_back(*plan.build);
        }
      }
    }
  }
  if (explanations.empty()) {
    return;
  }
  const auto built = matrix_settings.derived.empty()
                         ? BuiltRows()
                         : build_derived(matrix_settings, manifest, matrix);

  std::vector<CandidateSet> sets;
  for (auto& explanation : explanations) {
    explanation.steps = control_steps(explanation.slower, built);
    for (const auto& plan : explanation.plans) {
      explanation.remedies.push_back(remedy_of(plan, explanation.slower, built));
    }
    if (sets.empty() || sets.back().comparison().group.name != explanation.variant->group) {
      sets.emplace_back(open_comparison(*explanation.slower.group, matrix.paths()));
    }
    add_candidates(sets.back(), explanation, result, matrix.folder() / "explain/held");
  }

  settings.instrument = instrument_for(explanations[0].slower.spec->arch, manifest, matrix.paths());
  settings.least_loads = least_loads;
  Job job{settings};
  std::ranges::transform(sets, std::back_inserter(job.comparisons), &CandidateSet::comparison);
  run_job(default_harness(), job, [&](std::size_t index, const ComparisonOutcome& outcome) {
    for (auto& explanation : explanations) {
      if (explanation.variant->group == sets[index].comparison().group.name) {
        take_outcome(sets[index], explanation, outcome);
      }
    }
    take_warnings(result.warnings, outcome);
    after_group();
  });
  if (!interrupted()) {
    count_explained(result, manifest, matrix_settings.toolkits.at(0), matrix.paths(), settings);
  }
}

} // namespace callcost
