#include "inspect/diff.hpp"

#include "metrics/figures.hpp"
#include "metrics/notices.hpp"
#include "metrics/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace callcost {
namespace {

using Entries = std::vector<const Entry*>;

struct Sides {
  Entries before;
  Entries after;
};

using ByArchitecture = std::map<std::string, Sides>;

auto figures_of(const Entry* entry) { return compared_figures(entry->kernel); }

bool differs(const Pair& pair) {
  const auto& before = pair.before->kernel;
  const auto& after = pair.after->kernel;
  if (!why_incomparable(pair)) {
    const auto old_span = span_of(*pair.before->row->timing);
    const auto new_span = span_of(*pair.after->row->timing);
    if (new_span.low_ns > old_span.high_ns || new_span.high_ns < old_span.low_ns) {
      return true;
    }
  }
  // A log and a binary show different things of one kernel, which is no change.
  const bool read_alike = before.code.has_value() == after.code.has_value();
  const auto is_alike = [&](const Bounds& old_bounds, const Bounds& new_bounds) {
    const auto lies_above = [](const Bounds& one, const Bounds& other) {
      return other.most && one.least > other.most;
    };
    return !lies_above(old_bounds, new_bounds) && !lies_above(new_bounds, old_bounds) &&
           (!read_alike || !old_bounds.least || !new_bounds.least || old_bounds == new_bounds);
  };
  return (before.code && after.code && before.code->hash != after.code->hash) ||
         before.resources.registers != after.resources.registers ||
         before.stack().most != after.stack().most ||
         !std::ranges::equal(figures_of(pair.before), figures_of(pair.after), is_alike) ||
         !notices_only_in(before, after).empty() || !notices_only_in(after, before).empty();
}

// Several kernels of one name: a template in several units, statics, or an autotuner's tries.
// Their order in a parallel build means nothing, so equals pair first, then the rest by size.
void pair_namesakes(Sides& sides, Diff& diff) {
  for (auto* side : {&sides.before, &sides.after}) {
    std::ranges::stable_sort(*side, std::greater(), figures_of);
  }
  Sides rest;
  auto old_entry = sides.before.begin();
  for (const auto* entry : sides.after) {
    while (old_entry != sides.before.end() && figures_of(*old_entry) > figures_of(entry)) {
      rest.before.push_back(*old_entry++);
    }
    if (old_entry != sides.before.end() && figures_of(*old_entry) == figures_of(entry)) {
      diff.pairs.push_back({*old_entry++, entry});
    } else {
      rest.after.push_back(entry);
    }
  }
  rest.before.insert(rest.before.end(), old_entry, sides.before.end());
  if (!rest.before.empty() && !rest.after.empty() &&
      figures_of(sides.before.front()) != figures_of(sides.before.back())) {
    diff.warnings.push_back(
        fmt::format("several kernels are named {:.200}, and were paired by their figures",
                    rest.after[0]->title()));
  }
  for (std::size_t index = 0; index < std::max(rest.before.size(), rest.after.size()); ++index) {
    // An extra copy is compared with the largest old one, so that it cannot slip past a rule.
    const auto* largest = sides.before.empty() ? nullptr : sides.before.front();
    diff.pairs.push_back({index < rest.before.size() ? rest.before[index] : largest,
                          index < rest.after.size() ? rest.after[index] : nullptr});
  }
}

// In two folders, a kernel is first held against its namesake in the same file.
void pair_by_file(Sides& sides, Diff& diff) {
  if (sides.before.size() < 2 && sides.after.size() < 2) {
    pair_namesakes(sides, diff);
    return;
  }
  std::map<std::filesystem::path, Sides> by_file;
  for (const auto* entry : sides.before) {
    by_file[std::filesystem::path(entry->source).lexically_relative(diff.before.origin)]
        .before.push_back(entry);
  }
  for (const auto* entry : sides.after) {
    by_file[std::filesystem::path(entry->source).lexically_relative(diff.after.origin)]
        .after.push_back(entry);
  }
  Sides rest;
  for (auto& [file, in_file] : by_file) {
    if (!in_file.before.empty() && !in_file.after.empty()) {
      pair_namesakes(in_file, diff);
    } else {
      rest.before.insert(rest.before.end(), in_file.before.begin(), in_file.before.end());
      rest.after.insert(rest.after.end(), in_file.after.begin(), in_file.after.end());
    }
  }
  pair_namesakes(rest, diff);
}

// nvlink names no architecture where there is only one, and nor does cuobjdump for a cubin.
bool join_unstated_architecture(ByArchitecture& groups) {
  if (groups.size() != 2 || !groups.begin()->first.empty()) {
    return false;
  }
  auto& unstated = groups.begin()->second;
  auto& stated = groups.rbegin()->second;
  if (unstated.before.empty() && stated.after.empty()) {
    stated.after.swap(unstated.after);
  } else if (unstated.after.empty() && stated.before.empty()) {
    stated.before.swap(unstated.before);
  }
  return unstated.before.empty() && unstated.after.empty();
}

// Smaller is worse: occupancy lost, then spills and registers gained.
std::array<double, 3> rank_of(const Pair& pair) {
  if (!pair.matched()) {
    return {};
  }
  const auto fall = [&](std::string_view name) {
    const auto& metric = *metrics_named(name).at(0);
    const auto before = metric.of(pair.before->kernel).least;
    const auto after = metric.of(pair.after->kernel).least;
    return before && after ? static_cast<double>(*before - *after) : 0;
  };
  const auto& before = pair.before->occupancy;
  const auto& after = pair.after->occupancy;
  return {before && after ? after->fraction() - before->fraction() : 0, fall("spills"),
          fall("registers")};
}

} // namespace

std::int64_t Diff::count(Pair::Status status) const {
  return std::ranges::count(pairs, status, &Pair::status);
}

Diff compare(const Inventory& before, const Inventory& after) {
  std::map<std::pair<std::string_view, std::string_view>, ByArchitecture> groups;
  const auto sides_of = [&](const Entry& entry) -> Sides& {
    const auto target = entry.row ? std::string_view(format_target(entry.row->target)) : "";
    return groups[{target, entry.title()}][architecture_key(entry.kernel.arch)];
  };
  for (const auto& entry : before.entries) {
    sides_of(entry).before.push_back(&entry);
  }
  for (const auto& entry : after.entries) {
    sides_of(entry).after.push_back(&entry);
  }
  Diff diff{before, after};
  bool joined = false;
  for (auto& [name, by_architecture] : groups) {
    joined |= join_unstated_architecture(by_architecture);
    for (auto& [arch, sides] : by_architecture) {
      pair_by_file(sides, diff);
    }
  }
  if (joined) {
    diff.warnings.emplace_back("one side does not state its architecture, and was matched with the "
                               "only one of the other side");
  }
  using enum Pair::Status;
  for (auto& pair : diff.pairs) {
    pair.status = pair.before == nullptr  ? appeared
                  : pair.after == nullptr ? disappeared
                  : differs(pair)         ? changed
                                          : unchanged;
  }
  std::ranges::stable_sort(diff.pairs, {},
                           [](const Pair& pair) { return std::pair(pair.status, rank_of(pair)); });
  return diff;
}

TimeSpan span_of(const Timing& timing) {
  return {std::min(timing.low_ns, timing.time_ns) * (1 - timing.noise_floor),
          std::max(timing.high_ns, timing.time_ns) * (1 + timing.noise_floor)};
}

std::optional<std::string> why_incomparable(const TimedOn& before, const TimedOn& after) {
  const auto described = [](const TimedOn& timed_on) {
    return timed_on.gpu_name.empty() ? "no GPU"
                                     : fmt::format("{} ({})", timed_on.gpu_name, timed_on.gpu_uuid);
  };
  if (!before.differs_by_row && !after.differs_by_row &&
      (before.gpu_name != after.gpu_name || before.gpu_uuid != after.gpu_uuid)) {
    return fmt::format("the results are from different GPUs, {} and {}", described(before),
                       described(after));
  }
  if (before.cold_l2 != after.cold_l2) {
    return "one result was timed with a cold L2 cache, and the other was not";
  }
  return std::nullopt;
}

std::optional<std::string> why_incomparable(const Pair& pair) {
  for (const auto* entry : {pair.before, pair.after}) {
    if (entry == nullptr || !entry->row || !entry->row->timing ||
        !(entry->row->timing->time_ns > 0)) {
      return entry == pair.before ? "it has no old time" : "it has no new time";
    }
  }
  if (pair.before->row->elements != pair.after->row->elements) {
    return "it was timed on different numbers of elements";
  }
  const auto eliminated = [](const Entry* entry) {
    return entry->kernel.code && entry->kernel.code->work_eliminated;
  };
  if (eliminated(pair.before) != eliminated(pair.after)) {
    return "the compiler eliminated its work on one side only";
  }
  return why_incomparable(pair.before->row->timed_on, pair.after->row->timed_on);
}

} // namespace callcost
