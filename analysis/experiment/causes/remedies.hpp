#pragma once

#include "experiment/causes/slower_variant.hpp"

namespace callcost {

// Either another build, or the same cubin in blocks of another size.
struct RemedyPlan {
  std::string name;
  std::string advice;
  std::optional<DerivedVariant> build;
  Extent block{};
};

// Those that could change anything for this variant.
std::vector<RemedyPlan> plan_remedies(const SlowerVariant& slower);

Remedy remedy_of(const RemedyPlan& plan, const SlowerVariant& slower, const BuiltRows& built);

// Fastest first, and those with no time last.
std::vector<Remedy> ranked(std::vector<Remedy> remedies);

} // namespace callcost
