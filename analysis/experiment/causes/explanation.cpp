#include "experiment/causes/explanation.hpp"

#include "experiment/causes/controls.hpp"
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

// A share is a difference of differences, so it needs more loads than a verdict does.
constexpr std::size_t least_loads = checkpoints[1];

struct Inquiry {
  Variant* variant = nullptr;
  Subject subject;
  std::vector<ControlStep> steps;
  std::vector<RemedyPlan> plans;
  std::vector<Remedy> remedies;
};

// The same machine code with a higher register count in its header, so that fewer warps fit. Unlike
// padding with shared memory, that takes nothing from the L1 cache.
void raise_registers(Row& control, const Path& folder) {
  auto bytes = read_file(*control.cubin);
  const auto registers = *control.kernel.resources.registers;
  for (const auto& field : register_count_fields(bytes, control.kernel.symbol)) {
    bytes.replace(field.offset, field.width, field.width, '\0');
    bytes[field.offset] = static_cast<char>(registers);
  }
  const Path held = folder / fmt::format("{}-{}.cubin", control.kernel.code->hash, registers);
  create_directories(folder);
  write_file(held, bytes);
  control.cubin = proximate(held);
}

// One group's comparison group. Rows that are identical share one candidate, so they differ by
// exactly 0.
class Roster {
public:
  explicit Roster(ComparisonGroup comparison) : comparison_(std::move(comparison)) {}

  void enter(const Row& row, const Row* baseline) {
    if (!row.is_sound() || twin_of(row) != nullptr) {
      return;
    }
    auto candidate = candidate_of(row, comparison_.group);
    candidate.name = fmt::format("{} ({})", row.name, entrants_.size());
    candidate.baseline = baseline != nullptr ? name_of(*baseline) : "";
    comparison_.candidates.push_back(candidate);
    entrants_.push_back(row);
    entrants_.back().name = candidate.name;
  }

  [[nodiscard]] const ComparisonGroup& comparison() const { return comparison_; }

  // Gives the row its verification and its time, and its ratio to `baseline`.
  void settle(Row& row, const Row& baseline, const ComparisonOutcome& outcome) const {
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
  [[nodiscard]] const Row* twin_of(const Row& row) const {
    const auto twin =
        std::ranges::find_if(entrants_, [&](const Row& each) { return are_identical(each, row); });
    return twin != entrants_.end() ? &*twin : nullptr;
  }
  [[nodiscard]] std::string name_of(const Row& row) const {
    const auto* twin = twin_of(row);
    return twin != nullptr ? twin->name : "";
  }

  ComparisonGroup comparison_;
  std::vector<Row> entrants_;
};

void enter(Roster& roster, Inquiry& inquiry, const RunResult& result, const Path& held_folder) {
  const auto& subject = inquiry.subject;
  // The group's first baseline goes first, since its output may be the reference.
  const auto* root = find_named(result.variants, subject.baseline->baseline);
  roster.enter(*root, nullptr);
  roster.enter(*subject.baseline, root);
  roster.enter(*subject.variant, subject.baseline);
  for (auto& step : inquiry.steps) {
    for (auto* control : {&step.before, &step.after}) {
      if (control->is_held) {
        raise_registers(*control, held_folder);
      }
      roster.enter(*control, subject.baseline);
    }
  }
  for (const auto& remedy : inquiry.remedies) {
    roster.enter(remedy, subject.variant);
  }
}

void settle(const Roster& roster, Inquiry& inquiry, const ComparisonOutcome& outcome) {
  auto& variant = *inquiry.variant;
  const auto& baseline = *inquiry.subject.baseline;
  Row again = variant;
  roster.settle(again, baseline, outcome);
  if (interrupted() && !again.ratio) {
    return;
  }
  again.name = "the variant itself";
  variant.controls = {again};
  for (auto& step : inquiry.steps) {
    roster.settle(step.after, step.before, outcome);
    roster.settle(step.before, baseline, outcome);
    if (!are_identical(step.before, baseline) &&
        !are_identical(step.before, variant.controls.back())) {
      variant.controls.push_back(step.before);
    }
    variant.controls.push_back(step.after);
  }
  variant.cause = cause_from(again.ratio, inquiry.steps);
  for (auto& remedy : inquiry.remedies) {
    roster.settle(remedy, variant, outcome);
  }
  variant.remedies = ranked(inquiry.remedies);
}

BuiltRows build_derived(const MatrixSettings& settings, const Manifest& manifest,
                        const Matrix& matrix) {
  const auto derived = read_manifest(settings);
  const Matrix beside(settings, derived, matrix.folder() / "explain");
  beside.build(products_of(derived, false));
  matrix.require_unchanged(products_of(manifest, false));
  BuiltRows rows;
  for (const auto& spec : derived.variants) {
    auto group = *find_named(manifest.groups, spec.group);
    group.host_code.reset(); // it lies in the other folder, and is known to be sound
    rows[spec.name] = examine(spec, group, beside.paths());
  }
  return rows;
}

} // namespace

void explain(RunResult& result, const Manifest& manifest, MatrixSettings matrix_settings,
             const Matrix& matrix, JobSettings settings, const std::function<void()>& after_group) {
  std::vector<Inquiry> inquiries;
  for (auto& variant : result.variants) {
    if (variant.ratio && variant.ratio->verdict == Verdict::slower && !variant.is_empty_kernel()) {
      const Subject subject{&variant, find_named(result.variants, variant.baseline),
                            find_named(manifest.variants, variant.name),
                            find_named(manifest.variants, variant.baseline),
                            find_named(manifest.groups, variant.group)};
      inquiries.push_back(
          {.variant = &variant, .subject = subject, .plans = plan_remedies(subject)});
      std::ranges::copy(control_builds(subject), std::back_inserter(matrix_settings.derived));
      for (const auto& plan : inquiries.back().plans) {
        if (plan.build) {
          matrix_settings.derived.push_back(*plan.build);
        }
      }
    }
  }
  if (inquiries.empty()) {
    return;
  }
  const auto built = matrix_settings.derived.empty()
                         ? BuiltRows()
                         : build_derived(matrix_settings, manifest, matrix);

  std::vector<Roster> rosters;
  for (auto& inquiry : inquiries) {
    inquiry.steps = control_steps(inquiry.subject, built);
    for (const auto& plan : inquiry.plans) {
      inquiry.remedies.push_back(remedy_of(plan, inquiry.subject, built));
    }
    if (rosters.empty() || rosters.back().comparison().group.name != inquiry.variant->group) {
      rosters.emplace_back(open_comparison(*inquiry.subject.group, matrix.paths()));
    }
    enter(rosters.back(), inquiry, result, matrix.folder() / "explain/held");
  }

  settings.instrument = instrument_for(inquiries[0].subject.spec->arch, manifest, matrix.paths());
  settings.least_loads = least_loads;
  Job job{settings};
  std::ranges::transform(rosters, std::back_inserter(job.comparisons), &Roster::comparison);
  run_job(default_harness(), job, [&](std::size_t index, const ComparisonOutcome& outcome) {
    for (auto& inquiry : inquiries) {
      if (inquiry.variant->group == rosters[index].comparison().group.name) {
        settle(rosters[index], inquiry, outcome);
      }
    }
    take_warnings(result.warnings, outcome);
    after_group();
  });
}

} // namespace callcost
