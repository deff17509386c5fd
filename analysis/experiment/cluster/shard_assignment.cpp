#include "experiment/cluster/shard_assignment.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace callcost {
namespace {

using Set = std::vector<std::size_t>; // indices of variants that go to one shard together
using SetKey = std::function<std::string(const VariantSpec&)>;

// Each set of more than `most` variants becomes one set for each key.
std::vector<Set> split_large(const std::vector<Set>& sets, std::size_t most,
                             const Manifest& manifest, const SetKey& key_of) {
  std::vector<Set> parts;
  for (const auto& set : sets) {
    std::map<std::string, std::size_t> part_of;
    for (const auto place : set) {
      const auto key = set.size() > most ? key_of(manifest.variants[place]) : "";
      const auto [known, is_new] = part_of.emplace(key, parts.size());
      (is_new ? parts.emplace_back() : parts[known->second]).push_back(place);
    }
  }
  return parts;
}

// What follows WORKLOAD/BOUNDARY in the name.
std::string axis_values(const VariantSpec& variant) {
  return variant.name.substr(variant.workload.size() + 1 + variant.boundary.size());
}

} // namespace

std::vector<int> assign_shards(const Manifest& manifest, int count) {
  const auto total = manifest.variants.size();
  std::vector<std::size_t> sizes(static_cast<std::size_t>(count));
  const auto even_share = (total + sizes.size() - 1) / sizes.size();
  std::map<std::string, std::string> limit_or_itself;
  for (const auto& group : manifest.groups) {
    limit_or_itself[group.name] = group.limit.empty() ? group.name : group.limit;
  }

  std::vector<Set> sets{Set(total)};
  std::iota(sets[0].begin(), sets[0].end(), 0);
  sets = split_large(sets, 0, manifest,
                     [&](const VariantSpec& variant) { return limit_or_itself.at(variant.group); });
  sets = split_large(sets, even_share, manifest, &VariantSpec::group);
  sets = split_large(sets, even_share, manifest, axis_values);

  // The largest set goes first, each to the smallest shard. Every machine must get the same answer.
  std::ranges::stable_sort(sets, std::greater(), &Set::size);
  std::vector<int> owners(total);
  for (const auto& set : sets) {
    const auto smallest = std::ranges::min_element(sizes);
    *smallest += set.size();
    for (const auto place : set) {
      owners[place] = static_cast<int>(smallest - sizes.begin()) + 1;
    }
  }
  return owners;
}

} // namespace callcost
