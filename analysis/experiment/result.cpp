#include "experiment/result.hpp"

namespace callcost {

std::vector<const Variant*> variants_of(const RunResult& rows, const GroupSummary& group) {
  std::vector<const Variant*> variants;
  for (const auto& variant : rows.variants) {
    if (variant.group == group.name) {
      variants.push_back(&variant);
    }
  }
  return variants;
}

std::vector<RunResult> by_target(const RunResult& result) {
  std::vector<RunResult> parts;
  for (const auto target : {VariantTarget::cuda, VariantTarget::cpu}) {
    const auto is_other = [&](const auto& item) { return item.target != target; };
    auto part = result;
    std::erase_if(part.variants, is_other);
    std::erase_if(part.groups, is_other);
    if (!part.variants.empty()) {
      parts.push_back(std::move(part));
    }
  }
  return parts.empty() ? std::vector{result} : parts;
}

} // namespace callcost
