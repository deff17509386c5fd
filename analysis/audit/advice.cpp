#include "audit/advice.hpp"

#include "metrics/notices.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace callcost {
namespace {

// Over all kernels. The fields stand in the order in which they rank a build; less is better.
struct StaticCost {
  std::size_t losses = 0;
  std::int64_t calls = 0;
  std::int64_t registers = 0;

  auto operator<=>(const StaticCost&) const = default;
};

// The losses of performance that ptxas reports, by kind and function. One that it said of a whole
// unit counts once, however many kernels the unit has.
std::map<std::string, std::string_view> losses_of(const AuditedBuild& build) {
  std::map<std::string, std::string_view> losses;
  const auto add = [&](const std::vector<Notice>& notices) {
    for (const auto& notice : notices) {
      if (const auto& kind = kind_of(notice); kind.is_loss) {
        losses.emplace(fmt::format("{} {}", kind.name, notice.function.value_or("")), kind.name);
      }
    }
  };
  add(build.notices);
  for (const auto& row : build.kernels) {
    add(row.kernel.notices.value_or(std::vector<Notice>()));
  }
  return losses;
}

// As in "ignored setmaxnreg and serialised wgmma".
std::string losses_only_in(const AuditedBuild& build, const AuditedBuild& other) {
  std::set<std::string> names;
  const auto known = losses_of(other);
  for (const auto& [key, name] : losses_of(build)) {
    if (!known.contains(key)) {
      names.emplace(name);
    }
  }
  return listed({names.begin(), names.end()});
}

// Empty where some code was not read.
std::optional<StaticCost> static_cost_of(const AuditedBuild& build) {
  StaticCost cost{.losses = losses_of(build).size()};
  for (const auto& row : build.kernels) {
    const auto calls = row.kernel.calls();
    if (!calls) {
      return std::nullopt;
    }
    cost.calls += *calls;
    cost.registers += row.kernel.resources.registers.value_or(0);
  }
  return cost;
}

bool changes_code(const AuditedBuild& build) {
  return std::ranges::any_of(build.kernels,
                             [](const auto& row) { return row.code_change != CodeChange::same; });
}

std::string measured_gain(const Ratio& ratio) {
  const auto span = [](double low, double high) {
    return fmt::format("(95% interval {:.3f} to {:.3f})", low, high);
  };
  switch (ratio.verdict) {
  case Verdict::faster:
    return fmt::format("The kernels run {:.3f} times as fast {}.", 1 / ratio.value,
                       span(1 / ratio.high, 1 / ratio.low));
  case Verdict::slower:
    return fmt::format("The kernels take {:.3f} times as long {}.", ratio.value,
                       span(ratio.low, ratio.high));
  case Verdict::same:
    return "The kernels take the same time.";
  case Verdict::undecided:
    break;
  }
  return fmt::format("The kernels take {:.3f} of the time {}, which cannot be told from noise.",
                     ratio.value, span(ratio.low, ratio.high));
}

std::string static_gain(const StaticCost& before, const StaticCost& after) {
  if (before.calls != after.calls) {
    return fmt::format("Calls go from {} to {}.", before.calls, after.calls);
  }
  return fmt::format("Calls stay at {}; the kernels' registers, summed, go from {} to {}.",
                     before.calls, before.registers, after.registers);
}

Advice advice_on(const AuditedBuild& baseline, const AuditedBuild& build) {
  Advice advice{build.name};
  if (!changes_code(build)) {
    advice.summary = "It changes no machine code.";
    return advice;
  }
  const auto before = static_cost_of(baseline);
  const auto after = static_cost_of(build);
  if (build.ratio) {
    advice.recommended = build.ratio->verdict == Verdict::faster;
    advice.summary = measured_gain(*build.ratio);
  } else if (before && after) {
    advice.recommended = *after < *before;
    advice.summary = static_gain(*before, *after);
  } else {
    advice.summary = "Its machine code could not be read.";
  }
  if (const auto ended = losses_only_in(baseline, build); !ended.empty()) {
    advice.summary += fmt::format(" It ends a loss that ptxas reports now: {}.", ended);
  }
  if (const auto brought = losses_only_in(build, baseline); !brought.empty()) {
    advice.summary += fmt::format(" It brings a new loss that ptxas reports: {}.", brought);
  }
  advice.summary += fmt::format(
      " Building the device code takes {:.1f} s against {:.1f} s now, and after editing one source "
      "{:.1f} s against {:.1f} s.",
      *build.build_seconds, *baseline.build_seconds, *build.rebuild_seconds,
      *baseline.rebuild_seconds);
  for (const auto& difference : build.output_differences.value_or(std::vector<std::string>())) {
    advice.summary += fmt::format(" The results change: {}.", difference);
  }
  return advice;
}

} // namespace

void mark_code_changes(Audit& audit) {
  // Static kernels of several units can share a name. An empty hash is of code that was not read.
  std::map<std::string, std::set<std::string>> hashes;
  for (const auto& row : audit.builds[0].kernels) {
    hashes[row.kernel.name].insert(row.kernel.code ? row.kernel.code->hash : "");
  }
  for (std::size_t index = 1; index < audit.builds.size(); ++index) {
    auto& build = audit.builds[index];
    std::set<std::string> names;
    for (auto& row : build.kernels) {
      names.insert(row.kernel.name);
      const auto known = hashes.find(row.kernel.name);
      if (known == hashes.end()) {
        row.code_change = CodeChange::added;
      } else if (row.kernel.code && !known->second.contains("")) {
        row.code_change =
            known->second.contains(row.kernel.code->hash) ? CodeChange::same : CodeChange::changed;
      }
    }
    for (const auto& [name, known] : hashes) {
      if (build.is_usable() && !names.contains(name)) {
        build.removed_kernels.push_back(name);
      }
    }
  }
}

std::vector<Advice> advise(const Audit& audit) {
  // From the smallest change to the project to the largest. Among equals, the smaller goes first.
  std::vector<const AuditedBuild*> builds;
  for (const auto* kind : {"no-rdc", "lto", "unity", "move:"}) {
    for (const auto& build : audit.builds) {
      if (build.is_usable() && build.name.starts_with(kind)) {
        builds.push_back(&build);
      }
    }
  }
  const auto is_better = [](const AuditedBuild& one, const AuditedBuild& other) {
    if (one.ratio && other.ratio) {
      return one.ratio->high < other.ratio->low;
    }
    // A few registers are no reason to prefer the larger change.
    const auto cost = static_cost_of(one);
    const auto other_cost = static_cost_of(other);
    return cost && other_cost &&
           std::pair(cost->losses, cost->calls) < std::pair(other_cost->losses, other_cost->calls);
  };
  std::vector<Advice> ranked;
  while (!builds.empty()) {
    // Overlapping intervals give no order that a sort could use.
    auto best = std::ranges::find_if(builds, [&](const auto* build) {
      return std::ranges::none_of(builds,
                                  [&](const auto* other) { return is_better(*other, *build); });
    });
    if (best == builds.end()) {
      best = builds.begin();
    }
    ranked.push_back(advice_on(audit.builds[0], **best));
    builds.erase(best);
  }
  std::ranges::stable_partition(ranked, &Advice::recommended);
  return ranked;
}

} // namespace callcost
