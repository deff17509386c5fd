// Ranks an audit's builds, and says what each gains and costs.

#include "audit/builds/kinds.hpp"
#include "audit/document.hpp"
#include "metrics/notices.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

// A build's sums over all kernels. Less is better, and an earlier field outranks a later one.
struct StaticCost {
  std::size_t losses = 0;
  std::int64_t calls = 0;
  std::int64_t registers = 0;

  auto operator<=>(const StaticCost&) const = default;
};

// The losses of performance that ptxas warns of, by kind and function. A warning about a whole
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

// The kinds of loss that only `build` has, as in "ignored setmaxnreg and serialised wgmma".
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

// The cost is unknown where some kernel's code was not read.
std::optional<StaticCost> static_cost_of(const AuditedBuild& build) {
  StaticCost cost{.losses = losses_of(build).size()};
  for (const auto& row : build.kernels) {
    // A link drops a kernel that nothing launches, and a whole-program build keeps it.
    if (row.code_change == CodeChange::added) {
      continue;
    }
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
  return std::ranges::any_of(build.kernels, [](const auto& row) {
    return row.code_change != CodeChange::same && row.code_change != CodeChange::added;
  });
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
    return "The kernels take the same time as they do now.";
  case Verdict::undecided:
    break;
  }
  return fmt::format("The kernels take {:.3f} times as long {}, which may be only noise.",
                     ratio.value, span(ratio.low, ratio.high));
}

std::string confirmation_of(const AuditedBuild& build) {
  if (!build.confirmation) {
    return "";
  }
  const auto& runs = *build.confirmation;
  return fmt::format(" Whole-program runs {}: {:.3f} times as fast ({:.3f} to {:.3f}).",
                     runs.verdict == Verdict::faster ? "confirm a gain"
                     : build.is_refuted()            ? "do not bear that out"
                                                     : "are too noisy to settle it",
                     1 / runs.value, 1 / runs.high, 1 / runs.low);
}

std::string static_gain(const StaticCost& before, const StaticCost& after) {
  if (before.calls != after.calls) {
    return fmt::format("The number of calls in the kernels goes from {} to {}.", before.calls,
                       after.calls);
  }
  return fmt::format(
      "The number of calls stays at {}, and the sum of the kernels' registers goes from {} to {}.",
      before.calls, before.registers, after.registers);
}

// What tells against the build's kernel where it was not timed. Empty if nothing does.
std::string static_harm(const AuditedKernel& before, const AuditedKernel& after) {
  const auto spills = [](const AuditedKernel& row) {
    return row.kernel.code ? row.kernel.code->spill_bytes(SpillKind::pressure, Direction::stores)
                           : 0;
  };
  if (spills(after) > spills(before)) {
    return fmt::format("spills {} bytes, not {}", spills(after), spills(before));
  }
  if (before.occupancy && after.occupancy &&
      after.occupancy->fraction() < before.occupancy->fraction()) {
    return fmt::format("has {:.0f}% occupancy, not {:.0f}%", 100 * after.occupancy->fraction(),
                       100 * before.occupancy->fraction());
  }
  return "";
}

// A gain in the total can hide a kernel that loses.
std::string harmed_kernels(const AuditedBuild& baseline, const AuditedBuild& build,
                           const ShortNames& names) {
  constexpr std::size_t most_suspects = 5;
  Words slower;
  Words suspects;
  for (const auto& row : build.kernels) {
    const auto& name = row.kernel.name;
    const auto before = std::ranges::find(baseline.kernels, name,
                                          [](const auto& each) { return each.kernel.name; });
    if (row.ratio && row.ratio->verdict == Verdict::slower) {
      slower.push_back(fmt::format("{} ({:.3f} times as long)", names(name), row.ratio->value));
    } else if (!build.ratio && before != baseline.kernels.end()) {
      if (const auto harm = static_harm(*before, row); !harm.empty()) {
        suspects.push_back(fmt::format("{} {}", names(name), harm));
      }
    }
  }
  if (suspects.size() > most_suspects + 1) {
    suspects[most_suspects] = fmt::format("{} more are like them", suspects.size() - most_suspects);
    suspects.resize(most_suspects + 1);
  }
  return !slower.empty()     ? fmt::format(" It slows down {}.", listed(slower))
         : !suspects.empty() ? fmt::format(" It may slow a kernel down: {}.",
                                           joined(suspects, "; ", std::identity()))
                             : "";
}

} // namespace

Advice advice_on(const Audit& audit, const AuditedBuild& build) {
  const auto& baseline = audit.builds[0];
  const ShortNames names(names_in(audit));
  Advice advice{build.name};
  if (build.meaning_change) {
    advice.summary = fmt::format("It changes what the code means: {}.", *build.meaning_change);
    return advice;
  }
  if (!baseline.is_usable()) {
    return {build.name, true, "It links, which your own build does not."};
  }
  if (!changes_code(build)) {
    advice.summary = "It changes no machine code.";
    return advice;
  }
  const auto before = static_cost_of(baseline);
  const auto after = static_cost_of(build);
  if (build.ratio) {
    advice.recommended = build.ratio->verdict == Verdict::faster && !build.is_refuted();
    advice.summary = measured_gain(*build.ratio) + confirmation_of(build);
  } else if (before && after) {
    advice.recommended = *after < *before;
    advice.summary = static_gain(*before, *after) + (audit.device ? " It was not timed." : "");
  } else {
    advice.summary = "Its machine code could not be read.";
  }
  advice.summary += harmed_kernels(baseline, build, names);
  if (const auto ended = losses_only_in(baseline, build); !ended.empty()) {
    advice.summary += fmt::format(" It removes a slowdown that ptxas warns of: {}.", ended);
  }
  if (const auto brought = losses_only_in(build, baseline); !brought.empty()) {
    advice.summary += fmt::format(" It brings a new slowdown that ptxas warns of: {}.", brought);
  }
  advice.summary += fmt::format(
      " Compiling all device code takes {:.1f} s (now {:.1f} s), and recompiling after an edit to "
      "one source takes {:.1f} s (now {:.1f} s).",
      *build.build_seconds, *baseline.build_seconds, *build.rebuild_seconds,
      *baseline.rebuild_seconds);
  for (const auto& difference : build.output_differences.value_or(std::vector<std::string>())) {
    advice.summary += fmt::format(" The program's results change: {}.", difference);
  }
  Words differing;
  for (const auto& row : build.kernels) {
    if (row.memory == Memory::differs) {
      differing.push_back(row.kernel.name);
    }
  }
  if (!differing.empty()) {
    advice.summary +=
        fmt::format(" It leaves other values in GPU memory after {}.", some_of(differing, names));
  }
  return advice;
}

std::vector<Advice> advise(const Audit& audit) {
  std::vector<const AuditedBuild*> builds;
  for (const auto& build : audit.builds) {
    if (const auto* kind = kind_of(build);
        build.is_usable() && kind != nullptr && kind->is_remedy()) {
      builds.push_back(&build);
    }
  }
  std::ranges::stable_sort(builds, {}, [](const auto* build) { return kind_of(*build)->effort; });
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
    // is_better is no strict weak order, since intervals overlap, so std::sort cannot use it.
    auto best = std::ranges::find_if(builds, [&](const auto* build) {
      return std::ranges::none_of(builds,
                                  [&](const auto* other) { return is_better(*other, *build); });
    });
    if (best == builds.end()) {
      best = builds.begin();
    }
    ranked.push_back(advice_on(audit, **best));
    builds.erase(best);
  }
  std::ranges::stable_partition(ranked, &Advice::recommended);
  return ranked;
}

} // namespace callcost
