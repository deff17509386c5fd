#include "experiment/causes/controls.hpp"

#include "metrics/occupancy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

constexpr std::int64_t most_registers = 255;
// A share whose margin is wider than this is not reported.
constexpr double widest_margin = 1.0 / 3;
constexpr const char* sealed = "sealed";
constexpr const char* sealed_and_called = "sealed-and-called";

bool adds_the_call(const SlowerVariant& slower) {
  return slower.spec->boundary_spec.keeps_call && !slower.baseline->calls_callee;
}

// An unrolled loop repeats a call's instruction, so the places in the source are counted.
auto call_sites(const Row& row) {
  return std::ranges::count_if(row.kernel.code->calls,
                               [](const Call& call) { return call.kind != CallKind::helper; });
}

// The registers that a callee saves, on average. A helper's saves lie on a slow path that is seldom
// taken, so they are left out.
std::int64_t saved_words(const SlowerVariant& slower) {
  const auto& code = *slower.variant->kernel.code;
  std::int64_t bytes = 0;
  for (const auto& spill : code.spills) {
    const bool is_helper = std::ranges::any_of(code.calls, [&](const Call& call) {
      return call.kind == CallKind::helper && call.callee == spill.function;
    });
    if (spill.kind == SpillKind::save && !is_helper) {
      bytes += spill.store_bytes;
    }
  }
  const auto words = bytes / 4 / std::ssize(slower.spec->functions);
  // Behind a pointer, the empty function saves one register itself, for its stack frame.
  return slower.spec->boundary_spec.call != "direct" && words > 1 ? words - 1 : words;
}

std::string derived_name(const SlowerVariant& slower, const std::string& control, bool is_hard) {
  return fmt::format("{}/control={}{}", slower.spec->name, is_hard ? "hard-" : "", control);
}

// A control seals its inlined callee with barriers. Soft barriers cost nothing and stop the
// optimiser, but ptxas can still drop an unused result or fold a constant argument. Hard ones stop
// both, but cost instructions that the variant does not pay. So hard ones are used only where they
// bring back far more code than they add.
bool needs_hard_seal(const SlowerVariant& slower, const BuiltRows& built) {
  constexpr std::int64_t own_instructions_per_site = 24;
  const auto& soft = built.at(derived_name(slower, sealed_and_called, false));
  const auto& hard = built.at(derived_name(slower, sealed_and_called, true));
  if (!soft.is_sound() || !hard.is_sound()) {
    return false;
  }
  const auto sites = *hard.kernel.calls();
  const auto gap = [&](const Row& row) {
    return std::abs(row.kernel.code->instructions - slower.variant->kernel.code->instructions);
  };
  return gap(soft) - gap(hard) > own_instructions_per_site * sites;
}

std::optional<Occupancy> occupancy_of(const Row& row, const SlowerVariant& slower) {
  return theoretical_occupancy(row.kernel.arch.value_or(""), row.kernel.resources,
                               static_cast<std::int64_t>(volume(row.block)),
                               slower.group->dynamic_shared_bytes);
}

// Every control is launched as the baseline is.
Control as_control(const Row& row, const std::string& name, const SlowerVariant& slower) {
  Control control{row};
  control.name = name;
  control.block = slower.baseline->block;
  control.grid = slower.baseline->grid;
  control.occupancy = occupancy_of(control, slower);
  return control;
}

Control held_at(Control control, std::int64_t warps, const SlowerVariant& slower) {
  auto& registers = control.kernel.resources.registers;
  while (control.occupancy && control.occupancy->active_warps > warps &&
         registers < most_registers) {
    ++*registers;
    control.occupancy = occupancy_of(control, slower);
    control.is_held = true;
  }
  if (control.is_sound() && (!control.occupancy || control.occupancy->active_warps != warps)) {
    control.status = Status::failed;
    control.reason = fmt::format("no register count holds it at {} warps", warps);
    control.is_held = false;
  } else if (control.is_held) {
    control.name += fmt::format(", held at {} warps", warps);
  }
  control.is_held = control.is_held && control.is_sound();
  return control;
}

// Holds both controls at the lowest occupancy among them and the variant, so that lost occupancy is
// counted only once.
ControlStep at_equal_occupancy(Share share, const Control& before, const Control& after,
                               const SlowerVariant& slower) {
  auto warps = slower.variant->occupancy->active_warps;
  for (const auto* control : {&before, &after}) {
    if (control->occupancy) {
      warps = std::min(warps, control->occupancy->active_warps);
    }
  }
  return {share, held_at(before, warps, slower), held_at(after, warps, slower)};
}

std::optional<double>& part_of(Cause& cause, Share share) {
  if (share == Share::occupancy) {
    return cause.occupancy;
  }
  return share == Share::call ? cause.call : cause.codegen;
}

} // namespace

std::vector<DerivedVariant> control_builds(const SlowerVariant& slower) {
  if (!adds_the_call(slower)) {
    return {};
  }
  std::vector<DerivedVariant> builds;
  for (const bool is_hard : {false, true}) {
    for (const std::string control : {sealed, sealed_and_called}) {
      auto boundary_spec = slower.spec->boundary_spec;
      boundary_spec.control = control;
      boundary_spec.is_hard_seal = is_hard;
      boundary_spec.keeps_call = control == sealed_and_called;
      boundary_spec.saved_words = boundary_spec.keeps_call ? saved_words(slower) : 0;
      builds.push_back({derived_name(slower, control, is_hard), slower.spec->name, boundary_spec});
    }
  }
  return builds;
}

std::vector<ControlStep> control_steps(const SlowerVariant& slower, const BuiltRows& built) {
  if (!slower.variant->occupancy || !slower.baseline->occupancy) {
    return {};
  }
  const auto baseline = as_control(*slower.baseline, "the baseline", slower);
  std::vector<ControlStep> steps{at_equal_occupancy(Share::occupancy, baseline, baseline, slower)};
  steps[0].before = baseline;
  if (adds_the_call(slower)) {
    const bool is_hard = needs_hard_seal(slower, built);
    const std::string name = is_hard ? "sealed hard" : "sealed";
    const auto inlined = as_control(built.at(derived_name(slower, sealed, is_hard)), name, slower);
    const auto calling = as_control(built.at(derived_name(slower, sealed_and_called, is_hard)),
                                    name + ", with an empty call", slower);
    steps.push_back(at_equal_occupancy(Share::codegen, baseline, inlined, slower));
    steps.push_back(at_equal_occupancy(Share::call, inlined, calling, slower));
  } else if (call_sites(*slower.variant) == call_sites(*slower.baseline)) {
    // The variant makes no more calls than the baseline, so its own code is the control.
    const auto own = as_control(*slower.variant, "the variant's code", slower);
    steps.push_back(at_equal_occupancy(Share::codegen, baseline, own, slower));
    steps.push_back({Share::call, steps.back().after, steps.back().after});
  }
  return steps;
}

Cause cause_from(const std::optional<Ratio>& overhead, const std::vector<ControlStep>& steps) {
  Cause cause;
  if (!overhead || overhead->low <= 1) {
    return cause;
  }
  const double whole = overhead->value - 1;
  const double whole_margin = (overhead->high - overhead->low) / 2 / whole;
  for (const auto& [share, before, after] : steps) {
    if (!before.ratio || !after.ratio) {
      continue;
    }
    const double scale = before.ratio->value / whole;
    const double fraction = (after.ratio->value - 1) * scale;
    const double margin =
        std::hypot((after.ratio->high - after.ratio->low) / 2 * scale, fraction * whole_margin);
    // A control that is further from the variant than the baseline is has a cost of its own, which
    // the variant does not pay. It is no model of the variant, and nor is one built on it.
    if (std::abs(cause.unexplained - fraction) > 1 + widest_margin) {
      break;
    }
    if (margin <= widest_margin) {
      part_of(cause, share) = fraction;
      cause.unexplained -= fraction;
      cause.margin = std::max(cause.margin.value_or(0), margin);
    }
  }
  return cause;
}

} // namespace callcost
