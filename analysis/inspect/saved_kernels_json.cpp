#include "inspect/saved_kernels.hpp"
#include "metrics/kernel_json.hpp"
#include "metrics/selection.hpp"
#include "metrics/sorting.hpp"

#include <algorithm>
#include <map>

namespace callcost {
namespace {

Entry read_entry(const Json& json, bool with_time) {
  Entry entry{json.get<Kernel>(), json.at("source")};
  json.at("occupancy").get_to(entry.occupancy);
  if (json.contains("variant")) {
    entry.row = {json.at("target"), json.at("variant")};
    if (with_time) {
      entry.row->timing = {.time_ns = json.at("time_ns")};
    }
  }
  return entry;
}

// A breach names its kernel. Where that fits several, it keeps the name and points at none.
std::optional<GateResult> read_gate(const Json& json, const std::vector<Entry>& entries) {
  if (json.is_null()) {
    return std::nullopt;
  }
  using Key = std::pair<std::string, std::optional<std::string>>;
  std::multimap<Key, const Entry*> by_name;
  for (const auto& entry : entries) {
    by_name.emplace(Key{entry.title(), entry.kernel.arch}, &entry);
  }
  GateResult gate{.checks = json.at("checks")};
  json.at("notes").get_to(gate.notes);
  for (const auto& each : json.at("breaches")) {
    Breach breach{each.at("outcome") == "broken" ? Breach::Kind::broken : Breach::Kind::unknown,
                  each.at("rule"), nullptr, each.at("detail")};
    if (!each.at("name").is_null()) {
      Key key{each.at("name"), std::nullopt};
      each.at("arch").get_to(key.second);
      if (by_name.count(key) == 1) {
        breach.entry = by_name.find(key)->second;
      } else {
        breach.detail = key.first + (key.second ? " on " + *key.second : "") + ": " + breach.detail;
      }
    }
    gate.breaches.push_back(std::move(breach));
  }
  return gate;
}

} // namespace

SavedInspection::SavedInspection(const SavedResult& saved) : inventory_{saved.origin} {
  const auto& json = saved.json();
  auto& entries = inventory_.entries;
  reading(saved.origin, [&] {
    for (const auto& kernel : json.at("kernels")) {
      entries.push_back(read_entry(kernel, false));
    }
    read_beside_kernels(json, inventory_);
    sort_entries(entries, "worst");
    read_optional(json, "input", inventory_.origin);
    read_optional(json, "block_size", launch_.block_size);
    read_optional(json, "dynamic_shared_bytes", launch_.dynamic_shared_bytes);
    gate_ = read_gate(json.at("gate"), entries);
  });
  if (entries.empty()) {
    throw not_as_written(saved.origin, "it has no kernel");
  }
  // Older results have the block size only in each occupancy.
  const auto sized = std::ranges::find_if(
      entries, [](const Entry& entry) { return entry.occupancy && !entry.row; });
  if (sized != entries.end()) {
    launch_.block_size = sized->occupancy->block_size;
  }
}

Inspection SavedInspection::whole() const {
  const bool has_code = std::ranges::any_of(
      inventory_.entries, [](const Entry& entry) { return entry.kernel.code.has_value(); });
  return {inventory_, launch_, "worst", 0, has_code, has_code, gate_ ? &*gate_ : nullptr, has_code};
}

SavedDiff::SavedDiff(const SavedResult& saved) {
  const auto& json = saved.json();
  reading(saved.origin, [&] {
    json.at("old").get_to(before_.origin);
    json.at("new").get_to(after_.origin);
    read_optional(json, "old_notices", before_.notices);
    read_optional(json, "new_notices", after_.notices);
    const auto& changes = json.at("changes");
    // Pairs point at the entries, which must therefore stay where they are.
    before_.entries.reserve(changes.size());
    after_.entries.reserve(changes.size());
    for (const auto& change : changes) {
      // Without `times_comparable`, the two times may be from different GPUs.
      const bool with_time = change.value("times_compared", false);
      const auto side = [&](Inventory& inventory, const Json& entry) {
        return entry.is_null() ? nullptr
                               : &inventory.entries.emplace_back(read_entry(entry, with_time));
      };
      Pair pair{side(before_, change.at("old")), side(after_, change.at("new"))};
      if (pair.before == nullptr && pair.after == nullptr) {
        throw not_as_written(saved.origin, "a change has neither an old kernel nor a new one");
      }
      using enum Pair::Status;
      pair.status = pair.before == nullptr                          ? appeared
                    : pair.after == nullptr                         ? disappeared
                    : change.at("status") == status_word(unchanged) ? unchanged
                                                                    : changed;
      diff_.pairs.push_back(pair);
    }
    gate_ = read_gate(json.at("gate"), after_.entries);
  });
}

} // namespace callcost
