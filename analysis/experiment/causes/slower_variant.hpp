#pragma once

#include "experiment/result.hpp"

namespace callcost {

// A slower variant that is to be explained, with its baseline. No pointer is null.
struct SlowerVariant {
  const Variant* variant = nullptr;
  const Variant* baseline = nullptr;
  const VariantSpec* spec = nullptr;
  const VariantSpec* baseline_spec = nullptr;
  const Group* group = nullptr;
};

// The controls and remedies that were built, by their derived names.
using BuiltRows = std::map<std::string, Row>;

} // namespace callcost
