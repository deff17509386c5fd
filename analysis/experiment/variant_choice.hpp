#pragma once

#include "experiment/cluster/shard.hpp"
#include "experiment/matrix.hpp"

namespace callcost {

// Throws, with the nearest names, unless one of the toolkits compiles for `arch`.
void require_architecture(const std::string& arch, const std::vector<Toolkit>& toolkits);

// Calls require_architecture for each architecture that the experiment itself names.
void require_architectures(const Manifest& manifest, const MatrixSettings& settings);

// Keeps the variants that match any of the patterns, or all if there are none, and their groups.
// A time means little alone, so `with_baselines` also keeps their baselines and limits.
void choose_variants(Manifest& manifest, const std::vector<std::string>& patterns,
                     bool with_baselines);

// Keeps the variants of these names that the manifest has, with their baselines and limits.
void choose_with_baselines(Manifest& manifest, const std::set<std::string>& names);

// Keeps the variants that the shard owns. Returns the shard, with the kept variants noted in it.
Shard choose_shard(Manifest& manifest, Shard shard, bool with_baselines);

// Every product that must be built for the manifest's variants.
std::vector<Product> products_of(const Manifest& manifest, bool with_instruments);

} // namespace callcost
