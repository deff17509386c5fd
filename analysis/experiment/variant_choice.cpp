#include "experiment/variant_choice.hpp"

#include "experiment/cluster/shard_assignment.hpp"
#include "model/architecture.hpp"
#include "model/error.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace callcost {
namespace {

// A workload's bare name stands for all its variants.
bool is_chosen_by(const std::string& pattern, const VariantSpec& variant) {
  return matches_glob(pattern, variant.name) || pattern == variant.workload;
}

using VariantNames = std::set<std::string>;

VariantNames and_their_baselines(const Manifest& manifest, const VariantNames& names) {
  auto chosen = names;
  for (const auto& variant : manifest.variants) {
    if (!names.contains(variant.name)) {
      continue;
    }
    for (const auto* link = &variant; link->baseline != link->name;) {
      link = find_named(manifest.variants, link->baseline);
      chosen.insert(link->name);
    }
    const auto& limit = find_named(manifest.groups, variant.group)->limit;
    for (const auto& other : manifest.variants) {
      if (other.group == limit && other.baseline == other.name) {
        chosen.insert(other.name);
      }
    }
  }
  return chosen;
}

void keep_only(Manifest& manifest, const VariantNames& chosen) {
  std::erase_if(manifest.variants,
                [&](const auto& variant) { return !chosen.contains(variant.name); });
  std::erase_if(manifest.groups, [&](const Group& group) {
    return std::ranges::count(manifest.variants, group.name, &VariantSpec::group) == 0;
  });
}

} // namespace

void require_architecture(const std::string& arch, const std::vector<Toolkit>& toolkits) {
  // nvcc lists sm_90 and not sm_90a, the same with features that no later GPU need have.
  const bool is_specific = (arch.ends_with('a') && architecture_number(arch) >= 90) ||
                           (arch.ends_with('f') && architecture_number(arch) >= 100);
  const auto listed_as = arch.substr(0, arch.size() - (is_specific ? 1 : 0));
  std::set<std::string> known;
  for (const auto& toolkit : toolkits) {
    const auto own = supported_architectures(toolkit);
    known.insert(own.begin(), own.end());
    if (std::ranges::count(own, listed_as) > 0) {
      nvdisasm_for(arch, toolkit.nvdisasm); // One that is borrowed may be too new, and throws.
    }
  }
  if (!known.contains(listed_as)) {
    throw bad_input(
        fmt::format("CUDA {} knows no architecture {}", toolkits.at(0).version, arch),
        fmt::format("Did you mean {}? For one that is too old or too new for it, name another "
                    "toolkit with --nvcc.",
                    listed(nearest_names(arch, {known.begin(), known.end()}), "or")));
  }
}

void require_architectures(const Manifest& manifest, const MatrixSettings& settings) {
  std::map<std::string, std::set<std::string>> compilers;
  for (const auto& variant : manifest.variants) {
    if (std::ranges::count(settings.architectures, variant.arch) == 0) {
      compilers[variant.arch].insert(variant.nvcc);
    }
  }
  for (const auto& [arch, paths] : compilers) {
    std::vector<Toolkit> toolkits;
    std::ranges::transform(paths, std::back_inserter(toolkits), find_toolkit);
    require_architecture(arch, toolkits);
  }
}

void choose_variants(Manifest& manifest, const std::vector<std::string>& patterns,
                     bool with_baselines) {
  if (patterns.empty()) {
    return;
  }
  VariantNames chosen;
  for (const auto& pattern : patterns) {
    std::vector<std::string> others;
    for (const auto& variant : manifest.variants) {
      if (is_chosen_by(pattern, variant)) {
        chosen.insert(variant.name);
      } else {
        others.push_back(variant.name);
      }
    }
    if (others.size() == manifest.variants.size()) {
      throw bad_input(fmt::format("no variant matches {}", pattern),
                      fmt::format("Did you mean {}? `callcost run --list` names them all.",
                                  listed(nearest_names(pattern, others), "or")));
    }
  }
  keep_only(manifest, with_baselines ? and_their_baselines(manifest, chosen) : chosen);
}

void choose_with_baselines(Manifest& manifest, const std::set<std::string>& names) {
  keep_only(manifest, and_their_baselines(manifest, names));
}

Shard choose_shard(Manifest& manifest, Shard shard, bool with_baselines) {
  const auto owners = assign_shards(manifest, shard.count);
  VariantNames chosen;
  for (std::size_t place = 0; place < owners.size(); ++place) {
    if (owners[place] == shard.index) {
      chosen.insert(manifest.variants[place].name);
    }
  }
  if (with_baselines) {
    chosen = and_their_baselines(manifest, chosen);
  }
  for (std::size_t place = 0; place < owners.size(); ++place) {
    if (const auto& name = manifest.variants[place].name; chosen.contains(name)) {
      shard.places.emplace(name, place);
      if (owners[place] != shard.index) {
        shard.repeated.insert(name);
      }
    }
  }
  keep_only(manifest, chosen);
  return shard;
}

std::vector<Product> products_of(const Manifest& manifest, bool with_instruments) {
  std::vector<Product> products;
  std::ranges::transform(manifest.variants, std::back_inserter(products), &VariantSpec::product);
  // Host code is built even with no GPU, so that its mistakes show where the experiment is written.
  for (const auto& group : manifest.groups) {
    if (group.host_code) {
      products.push_back(*group.host_code);
    }
  }
  for (const auto& [arch, instrument] : manifest.instruments) {
    if (with_instruments) {
      products.push_back(instrument);
    }
  }
  return products;
}

} // namespace callcost
