#pragma once

// Finds why a variant is slower, by going from its baseline towards it one change at a time and
// timing each change. The time that the last step still lacks stays unexplained.

#include "experiment/causes/slower_variant.hpp"

namespace callcost {

struct Control : Row {
  bool is_held = false; // its register count is to be raised to what `kernel` says
};

// Two builds that differ in one thing.
struct ControlStep {
  Share share = &Cause::occupancy;
  Control before; // its ratio is to the baseline
  Control after;  // its ratio is to `before`
};

std::vector<DerivedVariant> control_builds(const SlowerVariant& slower);

// A share for which no fair control exists has no step.
std::vector<ControlStep> control_steps(const SlowerVariant& slower, const BuiltRows& built);

// `overhead` is the variant's ratio to its baseline, timed together with the steps.
Cause cause_from(const std::optional<Ratio>& overhead, const std::vector<ControlStep>& steps);

} // namespace callcost
