#include "inspect/budget_gate.hpp"

#include "metrics/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

bool applies(const Allowance& allowance, const Entry& entry) {
  return entry.runs_on_gpu() && name_matches(allowance.pattern, entry) &&
         (!allowance.arch || Selection{{*allowance.arch}}.takes_architecture(entry.kernel.arch));
}

void check_limit(const Entry& entry, const Metric& metric, std::int64_t limit, GateResult& result) {
  ++result.checks;
  const auto bounds = metric.final_of(entry.kernel);
  if (bounds.most && bounds.most <= limit) {
    return;
  }
  const auto rule = fmt::format("{} = {}", metric.budget_key, limit);
  if (bounds.least > limit) {
    result.breaches.push_back(
        {Breach::Kind::broken, rule, &entry, metric.lower_bound_of(entry.kernel, true)});
  } else {
    result.breaches.push_back(
        {Breach::Kind::unknown, rule, &entry,
         fmt::format("{} {}", metric.label, *metric.doubt_about(entry.kernel))});
  }
}

void check_occupancy(const Entry& entry, double floor_percent, const Launch& launch,
                     GateResult& result) {
  ++result.checks;
  const auto rule = fmt::format("min_occupancy_percent = {:g}", floor_percent);
  const auto occupancy = occupancy_of(entry, launch);
  if (occupancy && 100 * static_cast<double>(occupancy->active_warps) <
                       floor_percent * static_cast<double>(occupancy->max_warps)) {
    result.breaches.push_back(
        {Breach::Kind::broken, rule, &entry,
         fmt::format("occupancy {:.4g}% in blocks of {}, limited by {}",
                     100 * occupancy->fraction(), occupancy->block_size, occupancy->limited_by)});
  } else if (const auto doubt = metrics_named("registers").at(0)->doubt_about(entry.kernel);
             doubt || !occupancy) {
    result.breaches.push_back(
        {Breach::Kind::unknown, rule, &entry,
         "occupancy " + doubt.value_or("unknown: it needs the shared memory, and "
                                       "an architecture from sm_30 to sm_121")});
  }
}

} // namespace

bool needs_machine_code(const Budget& budget, const Entry& entry) {
  return std::ranges::any_of(budget, [&](const Allowance& allowance) {
    return std::ranges::any_of(allowance.limits,
                               [](const auto& limit) { return limit.first->needs_machine_code; }) &&
           applies(allowance, entry);
  });
}

GateResult check_budget(const Budget& budget, const Inventory& inventory, const Launch& launch) {
  const auto& entries = inventory.entries;
  GateResult result;
  for (const auto& unread : inventory.unread) {
    if (std::ranges::any_of(budget, [&](const Allowance& allowance) {
          return !unread.name || name_matches(allowance.pattern, entry_named_by(unread));
        })) {
      result.add_unread(unread);
    }
  }
  for (const auto& allowance : budget) {
    const auto checks_before = result.checks;
    for (const auto& entry : entries) {
      if (allowance.arch && !entry.kernel.arch && name_matches(allowance.pattern, entry)) {
        result.breaches.push_back({Breach::Kind::unknown,
                                   fmt::format("arch = \"{}\"", *allowance.arch), &entry,
                                   "its report names no architecture; give the binary"});
      }
      if (!applies(allowance, entry)) {
        continue;
      }
      for (const auto& [metric, limit] : allowance.limits) {
        check_limit(entry, *metric, limit, result);
      }
      if (allowance.min_occupancy_percent) {
        check_occupancy(entry, *allowance.min_occupancy_percent, allowance.launch.or_else(launch),
                        result);
      }
    }
    if (result.checks == checks_before) {
      result.breaches.push_back(
          {Breach::Kind::unknown, fmt::format("name = \"{}\"", allowance.pattern), nullptr,
           fmt::format("no kernel matches{}. {}", allowance.arch ? " for " + *allowance.arch : "",
                       suggest_names(allowance.pattern, entries))});
    }
  }
  return result;
}

} // namespace callcost
