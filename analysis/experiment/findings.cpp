#include "experiment/findings.hpp"

#include "experiment/cluster/merging.hpp"
#include "model/names.hpp"
#include "report/kernel_cells.hpp"
#include "stats/signed_rank.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

namespace callcost {
namespace {

using Sentences = std::vector<std::string>;
using Variants = std::vector<const Variant*>;

Variants where(const RunResult& result, auto test) {
  Variants found;
  for (const auto& variant : result.variants) {
    if (test(variant)) {
      found.push_back(&variant);
    }
  }
  return found;
}

double value_of(const Variant* variant) { return variant->ratio->value; }

// The baseline of a working kernel that differs from it in the boundary; otherwise null.
const Variant* baseline_across_boundary(const RunResult& rows, const Variant& variant) {
  const auto* baseline = find_named(rows.variants, variant.baseline);
  const bool is_working = variant.is_sound() && !variant.is_empty_kernel();
  return is_working && baseline != nullptr && baseline->boundary != variant.boundary ? baseline
                                                                                     : nullptr;
}

void describe_troubles(const RunResult& result, Sentences& sentences) {
  const auto unsound = std::ranges::count_if(result.variants, std::not_fn(&Row::is_sound));
  if (unsound > 0) {
    sentences.push_back(
        fmt::format("{} of {} variants are wrong or failed. The causes are under their tables.",
                    unsound, result.variants.size()));
  }
  if (const auto missing = missing_shards(result); !missing.empty()) {
    sentences.push_back(fmt::format("This result lacks {}.", format_shards(missing)));
  }
  if (result.shard) {
    sentences.push_back(
        fmt::format("This is only shard {} of {}.", result.shard->index, result.shard->count));
  }
  if (result.interrupted) {
    sentences.emplace_back("The run was interrupted before it reached the rows that have no time.");
  }
}

// The opening sentences are read before any table, so they say what a boundary's name stands for.
std::string boundary_in_words(const std::string& boundary) {
  static const std::map<std::string, std::string> words{
      {"pasted", "the body pasted in"},  {"forceinline", "__forceinline__"},
      {"noinline", "__noinline__"},      {"rdc-same-unit", "-rdc in one file"},
      {"rdc", "-rdc across files"},      {"lto", "LTO"},
      {"pointer", "a function pointer"}, {"virtual", "a virtual call"}};
  return words.contains(boundary) ? words.at(boundary) : boundary;
}

void describe_costs(const std::vector<BoundaryCost>& costs, const std::string& place,
                    Sentences& sentences) {
  std::vector<std::string> same;
  std::vector<std::string> others;
  std::set<std::string> baselines;
  bool has_several = false;
  for (const auto& cost : costs) {
    baselines.insert(cost.baselines.begin(), cost.baselines.end());
    const auto count = [&](Verdict verdict) {
      return std::ranges::count(cost.cases, verdict, [](auto* v) { return v->ratio->verdict; });
    };
    if (count(Verdict::same) == std::ssize(cost.cases)) {
      same.push_back(boundary_in_words(cost.boundary));
      continue;
    }
    has_several |= cost.cases.size() > 1;
    const auto open = count(Verdict::undecided);
    others.push_back(fmt::format("{}{} with {}{}", format_times(cost.median),
                                 others.empty() ? " as long" : "", boundary_in_words(cost.boundary),
                                 open == 0                       ? ""
                                 : open < std::ssize(cost.cases) ? " (partly undecided)"
                                                                 : " (undecided)"));
  }
  const auto baseline =
      baselines.size() == 1 ? fmt::format("the {} build", *baselines.begin()) : "the baseline";
  auto text =
      fmt::format("Compared with {} on {}, the {}kernel takes {}.", baseline, place,
                  has_several ? "median " : "",
                  others.empty() ? "the same time with " + listed(same, "or") : listed(others));
  if (!others.empty() && !same.empty()) {
    text += fmt::format(" It takes the same time with {}.", listed(same, "or"));
  }
  sentences.push_back(text);
}

std::string main_cause(const Cause& cause) {
  const auto largest =
      std::ranges::max(share_table, {}, [&](const ShareSpec& each) { return cause.*each.share; });
  const auto& share = cause.*largest.share;
  if (share.value_or(0) < cause.unexplained) {
    return "The largest part of the extra time is unexplained.";
  }
  return fmt::format("{} of the extra time comes from {}.",
                     *share > 0.995 ? "All" : fmt::format("About {:.0f}%", 100 * *share),
                     largest.culprit);
}

void describe_slowest(const RunResult& rows, Sentences& sentences) {
  const auto slower = where(rows, [&](const Variant& variant) {
    return variant.is(Verdict::slower) && baseline_across_boundary(rows, variant) != nullptr;
  });
  if (slower.empty()) {
    return;
  }
  const auto* slowest = std::ranges::max(slower, {}, value_of);
  sentences.push_back(
      fmt::format("The worst case is {}, which takes {} as long as {}. {}", slowest->name,
                  format_times(value_of(slowest)), slowest->baseline,
                  slowest->cause ? main_cause(*slowest->cause)
                                 : "Run with --explain to learn why, and which change helps."));
  if (const auto* best = slowest->best_remedy()) {
    sentences.push_back(
        fmt::format("The best fix that was tried cuts that kernel's time by {:.1f}%. {}",
                    100 * (1 - best->ratio->value), best->advice));
  }
}

// As in "from 16 sites on". `calling` has the fewest call sites first.
std::string from_sites(const Variants& calling, auto wins) {
  const auto first = std::find_if_not(calling.rbegin(), calling.rend(), wins).base();
  return first == calling.end()
             ? "at none of these counts"
             : fmt::format("from {} on", counted((*first)->kernel.calls().value(), "site"));
}

// What inlining costs shows where a parameter of a workload changes the number of call sites.
void describe_call_sites(const RunResult& rows, Sentences& sentences) {
  std::map<std::string, std::map<std::int64_t, const Variant*>> by_workload;
  for (const auto& variant : rows.variants) {
    const auto* baseline = baseline_across_boundary(rows, variant);
    if (variant.boundary == "noinline" && variant.kernel.calls() && baseline != nullptr &&
        baseline->is_sound() && baseline->kernel.code && !baseline->calls_callee &&
        baseline->baseline == baseline->name) {
      by_workload[variant.workload].emplace(*variant.kernel.calls(), &variant);
    }
  }
  const auto inlined = [&](const Variant* variant) -> const Variant& {
    return *find_named(rows.variants, variant->baseline);
  };
  const auto growth = [&](const Variant* variant) {
    return static_cast<double>(inlined(variant).kernel.code.value().instructions) /
           static_cast<double>(variant->kernel.code.value().instructions);
  };
  for (const auto& [workload, by_sites] : by_workload) {
    if (by_sites.size() < 2) {
      continue;
    }
    Variants calling;
    std::ranges::copy(std::views::values(by_sites), std::back_inserter(calling));
    const auto& [most_sites, last] = *by_sites.rbegin();
    auto text = fmt::format("With {} call sites in {}, inlining gives {} the code of __noinline__",
                            most_sites, workload, format_times(growth(last)));
    if (const auto seconds = inlined(last).build_seconds; seconds && last->build_seconds) {
      text +=
          fmt::format(", and builds in {:.1f} s against {:.1f} s", *seconds, *last->build_seconds);
    }
    text += ". The call gives less code " +
            from_sites(calling, [&](const Variant* each) { return growth(each) > 1; });
    if (std::ranges::all_of(calling, [](const Variant* each) { return each->ratio.has_value(); })) {
      text += ", and is faster " +
              from_sites(calling, [](const Variant* each) { return each->is(Verdict::faster); });
    }
    sentences.push_back(text + ".");
  }
}

void describe_same_code(const RunResult& rows, Sentences& sentences) {
  std::vector<std::string> boundaries;
  std::set<std::string> differing;
  for (const auto& variant : rows.variants) {
    const auto* baseline = baseline_across_boundary(rows, variant);
    if (baseline == nullptr || !baseline->is_sound() || baseline->is_empty_kernel()) {
      continue;
    }
    if (variant.calls_callee || !variant.has_code_of(*baseline)) {
      differing.insert(variant.boundary);
    } else if (std::ranges::count(boundaries, variant.boundary) == 0) {
      boundaries.push_back(variant.boundary);
    }
  }
  std::erase_if(boundaries, [&](const auto& boundary) { return differing.contains(boundary); });
  if (!boundaries.empty()) {
    sentences.push_back(
        fmt::format("With {}, the machine code is the same as the baseline's, so there is no cost.",
                    listed(boundaries)));
  }
}

void describe_empty_kernels(const RunResult& result, const GroupSummary& group,
                            Sentences& sentences) {
  std::vector<std::string> empty;
  std::vector<std::string> working;
  for (const auto& variant : result.variants) {
    if (variant.group == group.name && variant.kernel.code) {
      (variant.is_empty_kernel() ? empty : working).push_back(label_of(variant));
    }
  }
  if (empty.empty()) {
    return;
  }
  sentences.push_back(fmt::format(
      "In {} the compiler removed the work from {}, since nothing uses its result.{} Store the "
      "result to learn what a call costs.",
      group.name, listed(empty),
      working.empty() ? ""
                      : fmt::format(" It could not do so in {}, so their extra time is the work "
                                    "itself, and not the cost of a call.",
                                    listed(working))));
}

void describe_calling_baselines(const RunResult& result, Sentences& sentences) {
  std::vector<std::string> names;
  for (const auto& variant : result.variants) {
    if (variant.calls_callee && variant.name == variant.baseline) {
      names.push_back(variant.name);
    }
  }
  if (!names.empty()) {
    sentences.push_back(fmt::format(
        "{}{} still {} the call, so a ratio to {} is not the cost of a call. To have it inlined, {}"
        "make forceinline the baseline.",
        result.is_all_on_cpu() ? "On the CPU, " : "", listed(names),
        names.size() == 1 ? "makes" : "make", names.size() == 1 ? "it" : "one",
        result.is_all_on_cpu()
            ? ""
            : "look for __noinline__ on a declaration, for recursion or for -G, or "));
  }
}

void describe_link(const RunResult& result, Sentences& sentences) {
  const auto rise = [](const Variant* variant) {
    const auto& kernel = variant->kernel;
    return kernel.before_link && kernel.before_link->registers && kernel.resources.registers
               ? static_cast<double>(*kernel.resources.registers) /
                     static_cast<double>(*kernel.before_link->registers)
               : 1;
  };
  const auto risen = where(result, [&](const Variant& variant) { return rise(&variant) > 1; });
  if (!risen.empty()) {
    const auto* most = std::ranges::max(risen, {}, rise);
    sentences.push_back(fmt::format(
        "Under -rdc, ptxas reports a kernel's registers before the link adds its callees'. It says "
        "{} for {}, which runs with {}.",
        *most->kernel.before_link->registers, most->name, *most->kernel.resources.registers));
  }
}

void describe_axes(const RunResult& result, const GroupSummary& group, Sentences& sentences) {
  const auto changed = where(result, [&](const Variant& variant) {
    const auto* baseline = find_named(result.variants, variant.baseline);
    return variant.group == group.name && variant.ratio && baseline != nullptr &&
           baseline != &variant && baseline->boundary == variant.boundary;
  });
  if (changed.empty()) {
    return;
  }
  const auto [best, worst] = std::ranges::minmax(changed, {}, value_of);
  const auto against_baseline = [](const Variant* variant) {
    return fmt::format("{} takes {} as long as {}.", variant->name, format_times(value_of(variant)),
                       variant->baseline);
  };
  if (best->is(Verdict::faster)) {
    sentences.push_back(against_baseline(best));
  }
  if (worst->is(Verdict::slower)) {
    sentences.push_back(against_baseline(worst));
    const auto others = where(result, [&](const Variant& variant) {
      return variant.baseline == worst->baseline && variant.boundary != worst->boundary &&
             variant.is(Verdict::slower);
    });
    if (!others.empty()) {
      const auto* slowest = std::ranges::max(others, {}, value_of);
      sentences.back() += fmt::format(" The slowest call boundary there, {}, takes {}.",
                                      slowest->boundary, format_times(value_of(slowest)));
    }
  }
}

void describe_limits(const RunResult& result, Sentences& sentences) {
  std::vector<std::string> parts;
  for (const auto& variant : result.variants) {
    if (variant.limit_ratio && variant.baseline == variant.name) {
      parts.push_back(fmt::format("{} takes {:.3f}x the time of {}", variant.name,
                                  variant.limit_ratio->value, variant.limit_ratio->to));
    }
  }
  if (!parts.empty()) {
    sentences.push_back("A limit is a simpler kernel that shows how fast a workload could be. " +
                        listed(parts) + ".");
  }
}

Sentences details_of(const RunResult& result) {
  Sentences sentences;
  describe_same_code(result, sentences);
  for (const auto& group : result.groups) {
    describe_empty_kernels(result, group, sentences);
  }
  describe_link(result, sentences);
  for (const auto& group : result.groups) {
    describe_axes(result, group, sentences);
  }
  describe_limits(result, sentences);
  const auto open = where(result, [](const Row& row) { return row.is(Verdict::undecided); });
  if (!open.empty()) {
    sentences.push_back(fmt::format(
        "The timings are too noisy to decide {}{}. A larger --seconds may help.", open[0]->name,
        open.size() > 1 ? fmt::format(" and {} more", open.size() - 1) : ""));
  }
  return sentences;
}

} // namespace

std::string format_times(double ratio) {
  return fmt::format("{:.{}f}x", ratio, std::abs(ratio - 1) < 0.1 ? 3 : ratio < 10 ? 2 : 0);
}

std::string label_of(const Variant& variant) {
  return variant.name.substr(variant.name.find('/') + 1);
}

std::vector<BoundaryCost> boundary_costs(const RunResult& rows) {
  std::vector<BoundaryCost> costs;
  for (const auto& variant : rows.variants) {
    const auto* baseline = baseline_across_boundary(rows, variant);
    if (variant.ratio && baseline != nullptr) {
      const auto known = std::ranges::find(costs, variant.boundary, &BoundaryCost::boundary);
      auto& cost =
          known != costs.end() ? *known : costs.emplace_back(BoundaryCost{variant.boundary});
      cost.cases.push_back(&variant);
      cost.baselines.insert(baseline->boundary);
    }
  }
  for (auto& cost : costs) {
    std::ranges::stable_sort(cost.cases, {}, value_of);
    std::vector<double> ratios;
    std::ranges::transform(cost.cases, std::back_inserter(ratios), value_of);
    cost.median = median(ratios);
  }
  std::ranges::stable_sort(costs, {}, &BoundaryCost::median);
  return costs;
}

Findings findings_of(const RunResult& result) {
  Findings findings;
  auto& answer = findings.answer;
  describe_troubles(result, answer);
  for (const auto& rows : by_target(result)) {
    const bool is_on_cpu = rows.is_all_on_cpu();
    describe_calling_baselines(rows, answer);
    auto details = details_of(rows);
    if (const auto costs = boundary_costs(rows); !costs.empty() && is_on_cpu) {
      describe_costs(costs, "the CPU", answer);
      answer.back() += " That says nothing about a GPU.";
    } else if (!costs.empty()) {
      describe_costs(costs, rows.device ? "this GPU" : "several GPUs", answer);
      describe_slowest(rows, answer);
    } else if (!is_on_cpu) {
      answer.emplace_back(rows.is_timed() ? "No call boundary was timed against another."
                                          : "Nothing was timed on a GPU, so the CUDA figures show "
                                            "what the compiler did, and not what it costs.");
      // With no ratio to give, the first two details are the answer.
      const auto rest = std::ranges::next(details.begin(), 2, details.end());
      answer.insert(answer.end(), details.begin(), rest);
      details.erase(details.begin(), rest);
    } else if (result.is_all_on_cpu()) {
      answer.emplace_back("No call boundary was timed against another.");
    }
    if (!is_on_cpu) {
      describe_call_sites(rows, answer);
    }
    for (const auto& sentence : details) {
      findings.details.push_back((is_on_cpu ? "CPU: " : "") + sentence);
    }
  }
  return findings;
}

} // namespace callcost
