#include "experiment/causes/controls.hpp"

#include "metrics/occupancy.hpp"
#include "stats/shares.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

constexpr const char* sealed_values = "sealed-values";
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

// Whether the callee saves anything for its caller: registers, or under -rdc the convergence
// barrier that its own calls need. A helper's saves lie on a slow path that is seldom taken.
bool has_frame(const SlowerVariant& slower) {
  const auto& kernel = slower.variant->kernel;
  const auto is_helper = [&](const std::string& function) {
    return std::ranges::any_of(kernel.code->calls, [&](const Call& call) {
      return call.kind == CallKind::helper && call.callee == function;
    });
  };
  const bool saves_registers = std::ranges::any_of(kernel.code->spills, [&](const Spill& spill) {
    return spill.kind == SpillKind::save && !is_helper(spill.function);
  });
  const bool makes_calls = std::ranges::any_of(kernel.code->calls, [&](const Call& call) {
    return call.caller != kernel.name && !is_helper(call.caller);
  });
  return saves_registers || (makes_calls && slower.spec->boundary_spec.link == Link::rdc);
}

bool has_larger_stack(const Row& row, const Row& other) {
  return row.kernel.stack().least > other.kernel.stack().least;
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
  const auto& soft = built.at(derived_name(slower, sealed, false));
  const auto& hard = built.at(derived_name(slower, sealed, true));
  const auto& calling = built.at(derived_name(slower, sealed_and_called, true));
  if (!soft.is_sound() || !hard.is_sound() || !calling.is_sound()) {
    return false;
  }
  const auto sites = *calling.kernel.calls();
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
  auto& resources = control.kernel.resources;
  if (const auto registers =
          registers_that_hold_at(warps, control.kernel.arch.value_or(""), resources,
                                 static_cast<std::int64_t>(volume(control.block)),
                                 static_cast<std::int64_t>(slower.group->dynamic_shared_bytes));
      registers > resources.registers) {
    resources.registers = registers;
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

// The steps from the baseline to a sealed callee, and on to one with an empty call.
std::vector<ControlStep> sealing_steps(const Control& baseline, const SlowerVariant& slower,
                                       const BuiltRows& built) {
  const bool is_hard = needs_hard_seal(slower, built);
  const auto control = [&](const char* kind, const char* suffix) {
    return as_control(built.at(derived_name(slower, kind, is_hard)),
                      fmt::format("sealed{}{}", is_hard ? " hard" : "", suffix), slower);
  };
  const auto inlined = control(sealed, "");
  // If hiding the addresses moves nothing to the stack, all that it costs is the optimiser's loss.
  auto in_registers = inlined;
  if (has_larger_stack(*slower.variant, *slower.baseline)) {
    const auto values = control(sealed_values, ", but for addresses");
    in_registers = values.is_sound() && has_larger_stack(inlined, values) ? values : inlined;
  }
  return {at_equal_occupancy(&Cause::codegen, baseline, in_registers, slower),
          at_equal_occupancy(&Cause::by_reference, in_registers, inlined, slower),
          at_equal_occupancy(&Cause::call, inlined,
                             control(sealed_and_called, ", with an empty call"), slower)};
}

} // namespace

std::vector<DerivedVariant> control_builds(const SlowerVariant& slower) {
  if (!adds_the_call(slower)) {
    return {};
  }
  std::vector<DerivedVariant> builds;
  for (const bool is_hard : {false, true}) {
    for (const std::string control : {sealed, sealed_and_called, sealed_values}) {
      if (control == sealed_values && !has_larger_stack(*slower.variant, *slower.baseline)) {
        continue;
      }
      auto boundary_spec = slower.spec->boundary_spec;
      boundary_spec.control = control;
      boundary_spec.is_hard_seal = is_hard;
      boundary_spec.keeps_call = control == sealed_and_called;
      boundary_spec.has_frame = boundary_spec.keeps_call && has_frame(slower);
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
  std::vector<ControlStep> steps{at_equal_occupancy(&Cause::occupancy, baseline, baseline, slower)};
  steps[0].before = baseline;
  if (adds_the_call(slower)) {
    std::ranges::copy(sealing_steps(baseline, slower, built), std::back_inserter(steps));
  } else if (call_sites(*slower.variant) == call_sites(*slower.baseline)) {
    // The variant makes no more calls than the baseline, so its own code is the control.
    const auto own = as_control(*slower.variant, "the variant's code", slower);
    steps.push_back(at_equal_occupancy(&Cause::codegen, baseline, own, slower));
    for (const Share none : {&Cause::by_reference, &Cause::call}) {
      steps.push_back({none, steps.back().after, steps.back().after});
    }
  }
  return steps;
}

Cause cause_from(const std::optional<Ratio>& overhead, const std::vector<ControlStep>& steps) {
  Cause cause;
  if (!overhead || overhead->low <= 1) {
    return cause;
  }
  for (const auto& [share, before, after] : steps) {
    if (!before.ratio || !after.ratio) {
      continue;
    }
    const auto measured = share_of(*overhead, before.ratio->value, *after.ratio);
    if (!measured.is_plausible(cause.unexplained)) {
      break;
    }
    if (measured.is_known(cause.unexplained)) {
      cause.*share = measured.fraction;
      cause.unexplained -= measured.fraction;
      cause.margin = std::max(cause.margin.value_or(0), measured.margin);
    }
  }
  return cause;
}

} // namespace callcost
