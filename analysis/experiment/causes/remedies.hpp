#pragma once

#include "experiment/causes/slower_variant.hpp"

namespace callcost {

// A remedy to try: either another build, or the same cubin in blocks of another size.
struct RemedyPlan {
  std::string name;
  std::string advice;
  std::optional<DerivedVariant> build;
  Extent block{};
};

// The remedies that could change anything for this variant.
std::vector<RemedyPlan> plan_remedies(const SlowerVariant& slower);

Remedy remedy_of(const RemedyPlan& plan, const SlowerVariant& slower, const BuiltRows& built);

// Sorts the remedies fastest first, with the untimed ones last.
std::vector<Remedy> ranked(std::vector<Remedy> remedies);

} // namespace callcost
