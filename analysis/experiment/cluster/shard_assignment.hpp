#pragma once

#include "model/experiment.hpp"

namespace callcost {

// For each variant of the manifest, the shard that owns it, from 1 to `count`.
//
// A group stays whole, and with its limit, unless that is more than an even share. Variants that
// differ only in their boundary always share a shard.
std::vector<int> assign_shards(const Manifest& manifest, int count);

} // namespace callcost
