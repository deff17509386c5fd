#include "experiment/cluster/shard_assignment.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace callcost {
namespace {

using Pile = std::vector<std::size_t>; // places in the manifest
using PileKey = std::function<std::string(const VariantSpec&)>;

// Each pile of more than `most` variants becomes one pile for each key.
std::vector<Pile> parted(const std::vector<Pile>& piles, std::size_t most, const Manifest& manifest,
                         const PileKey& key_of) {
  std::vector<Pile> parts;
  for (const auto& pile : piles) {
    std::map<std::string, std::size_t> part_of;
    for (const auto place : pile) {
      const auto key = pile.size() > most ? key_of(manifest.variants[place]) : "";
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

std::vector<int> deal(const Manifest& manifest, int count) {
  const auto total = manifest.variants.size();
  std::vector<std::size_t> loads(static_cast<std::size_t>(count));
  const auto even_share = (total + loads.size() - 1) / loads.size();
  std::map<std::string, std::string> limit_or_itself;
  for (const auto& group : manifest.groups) {
    limit_or_itself[group.name] = group.limit.empty() ? group.name : group.limit;
  }

  std::vector<Pile> piles{Pile(total)};
  std::iota(piles[0].begin(), piles[0].end(), 0);
  piles = parted(piles, 0, manifest,
                 [&](const VariantSpec& variant) { return limit_or_itself.at(variant.group); });
  piles = parted(piles, even_share, manifest, &VariantSpec::group);
  piles = parted(piles, even_share, manifest, axis_values);

  // Largest first, each to the lightest shard. Every machine must come to the same answer.
  std::ranges::stable_sort(piles, std::greater(), &Pile::size);
  std::vector<int> owners(total);
  for (const auto& pile : piles) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += pile.size();
    for (const auto place : pile) {
      owners[place] = static_cast<int>(lightest - loads.begin()) + 1;
    }
  }
  return owners;
}

} // namespace callcost
