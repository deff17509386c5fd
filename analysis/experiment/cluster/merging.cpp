#include "experiment/cluster/merging.hpp"

#include "model/error.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace callcost {
namespace {

// A shard's identity, with the shard count and the facts that depend on its machine.
Identity full_identity(const RunResult& result) {
  auto identity = result.shard->identity;
  identity["the number of shards"] = std::to_string(result.shard->count);
  identity["the architecture"] = result.arch;
  identity["having a GPU"] = result.device ? "yes" : "no";
  return identity;
}

void require_one_run(const ShardResult& first, const ShardResult& other) {
  if (!other.result.shard) {
    throw bad_input(other.origin + " is a whole run, not a shard",
                    "Merge what `callcost run --shard I/N` saved. `callcost report` shows any "
                    "results together.");
  }
  if (const auto what = difference(full_identity(first.result), full_identity(other.result))) {
    throw bad_input(
        fmt::format("{} and {} come from different experiments: they differ in {}", first.origin,
                    other.origin, *what),
        first.result.arch == other.result.arch
            ? "Run the shard that differs again, with the same sources and options as the others."
            : "Give --arch, and run every shard on a GPU of that architecture.");
  }
}

// One result for each shard, a complete one if possible. Choosing between two is left to the user.
std::map<int, ShardResult> by_index(std::vector<ShardResult> parts) {
  std::ranges::stable_partition(parts, [](const auto& part) { return !part.result.interrupted; });
  std::map<int, ShardResult> chosen;
  for (auto& part : parts) {
    const int index = part.result.shard->index;
    const auto known = chosen.find(index);
    if (known == chosen.end()) {
      chosen.emplace(index, std::move(part));
    } else if (known->second.result.interrupted == part.result.interrupted &&
               to_text(known->second.result) != to_text(part.result)) {
      throw bad_input(fmt::format("{} and {} are different runs of shard {}", known->second.origin,
                                  part.origin, index),
                      "Leave one of them out.");
    }
  }
  return chosen;
}

void take_groups(RunResult& merged, const RunResult& part) {
  for (auto group : part.groups) {
    // Samples mean something only beside those of their own shard, which keeps them.
    group.companions.clear();
    const auto known = std::ranges::find_if(merged.groups, [&](const GroupSummary& other) {
      return other.name == group.name && other.target == group.target;
    });
    if (known != merged.groups.end()) {
      known->elements = std::min(known->elements, group.elements);
      std::ranges::copy_if(
          group.excerpts, std::back_inserter(known->excerpts), [&](const auto& excerpt) {
            return std::ranges::count(known->excerpts, excerpt.variant, &Excerpt::variant) == 0;
          });
    } else {
      merged.groups.push_back(group);
    }
  }
}

// Moves a shard's own rows to the merged result, and leaves it the rows that it repeated.
void take_rows(RunResult& merged, RunResult& part) {
  std::vector<Variant> repeated;
  for (auto& variant : part.variants) {
    variant.shard = part.shard->index;
    variant.device = part.device;
    (part.shard->repeated.contains(variant.name) ? repeated : merged.variants)
        .push_back(std::move(variant));
  }
  part.variants = std::move(repeated);
}

// Sorts the variants into the order of an unsharded run.
void put_in_order(std::vector<Variant>& variants, std::map<std::string, std::size_t> places) {
  std::ranges::stable_sort(variants, {}, [&](const Variant& variant) {
    return std::pair(variant.target != VariantTarget::cuda, places[variant.name]);
  });
}

void require_one_owner(const RunResult& merged) {
  std::set<std::pair<VariantTarget, std::string>> seen;
  for (const auto& variant : merged.variants) {
    if (!seen.emplace(variant.target, variant.name).second) {
      throw bad_input("two shards both hold " + variant.name,
                      "Run them all with one release of callcost, and do not edit them.");
    }
  }
}

void put_groups_in_order(RunResult& merged) {
  std::map<std::pair<VariantTarget, std::string>, std::size_t> first_rows;
  for (const auto& variant : merged.variants) {
    first_rows.emplace(std::pair(variant.target, variant.group), first_rows.size());
  }
  const auto key = [](const GroupSummary& group) { return std::pair(group.target, group.name); };
  std::erase_if(merged.groups, [&](const auto& group) { return !first_rows.contains(key(group)); });
  std::ranges::stable_sort(merged.groups, {},
                           [&](const auto& group) { return first_rows.at(key(group)); });
}

} // namespace

std::optional<std::string> difference(const Identity& one, const Identity& other) {
  constexpr std::size_t most_shown = 4;
  auto both = one;
  both.insert(other.begin(), other.end());
  std::vector<std::string> differences;
  for (const auto& [key, value] : both) {
    const auto in = [&name = key](const Identity& side) {
      return side.contains(name) ? side.at(name) : "none";
    };
    if (in(one) != in(other) && differences.size() < most_shown) {
      differences.push_back(fmt::format("{} ({:.60} against {:.60})", key, in(one), in(other)));
    }
  }
  return differences.empty() ? std::nullopt : std::optional(listed(differences));
}

RunResult merge(const std::vector<ShardResult>& inputs) {
  std::vector<ShardResult> parts;
  for (const auto& input : inputs) {
    for (auto& part : parts_of(input.result)) {
      parts.push_back({input.origin, std::move(part)});
      require_one_run(parts.front(), parts.back());
    }
  }
  auto chosen = by_index(std::move(parts));
  RunResult merged = chosen.begin()->second.result;
  merged.shard.reset();
  merged.warnings.clear();
  merged.groups.clear();
  merged.variants.clear();
  std::map<std::string, std::size_t> places;
  for (auto& [index, input] : chosen) {
    auto& part = input.result;
    merged.date = std::max(merged.date, part.date);
    merged.interrupted = merged.interrupted || part.interrupted;
    if (merged.device && merged.device->uuid != part.device->uuid) {
      merged.device.reset();
    }
    for (const auto& warning : part.warnings) {
      merged.warnings.push_back(fmt::format("Shard {}: {}", index, warning));
    }
    places.insert(part.shard->places.begin(), part.shard->places.end());
    take_groups(merged, part);
    take_rows(merged, part);
    merged.shards.push_back(std::move(part));
  }
  require_one_owner(merged);
  put_in_order(merged.variants, places);
  put_groups_in_order(merged);
  return merged;
}

std::vector<RunResult> parts_of(const RunResult& result) {
  if (result.shards.empty()) {
    return {result};
  }
  auto parts = result.shards;
  for (auto& part : parts) {
    std::ranges::copy_if(
        result.variants, std::back_inserter(part.variants),
        [&](const Variant& variant) { return variant.shard == part.shard->index; });
    for (auto& variant : part.variants) {
      variant.shard.reset();
      variant.device.reset();
    }
    put_in_order(part.variants, part.shard->places);
  }
  return parts;
}

std::vector<int> missing_shards(const RunResult& result) {
  std::set<int> present;
  for (const auto& part : result.shards) {
    present.insert(part.shard->index);
  }
  std::vector<int> missing;
  for (int index = 1; !present.empty() && index <= result.shards[0].shard->count; ++index) {
    if (!present.contains(index)) {
      missing.push_back(index);
    }
  }
  return missing;
}

std::string format_shards(const std::vector<int>& indices) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) {
      ++last;
    }
    last = last == first + 1 ? first : last;
    runs.push_back(first == last ? std::to_string(indices[first])
                                 : fmt::format("{}-{}", indices[first], indices[last]));
  }
  return (indices.size() == 1 ? "shard " : "shards ") + listed(runs);
}

} // namespace callcost
