#include "experiment/headline.hpp"

#include "experiment/cluster/merging.hpp"
#include "experiment/findings.hpp"
#include "model/names.hpp"
#include "stats/signed_rank.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace callcost {
namespace {

double ratio_to_baseline(const Variant* variant) { return variant->ratio->value; }

void headline_troubles(const RunResult& result, std::vector<std::string>& sentences) {
  const auto unsound = std::ranges::count_if(result.variants, std::not_fn(&Row::is_sound));
  if (unsound > 0) {
    sentences.push_back(
        fmt::format("{} of {} variants are wrong or failed.", unsound, result.variants.size()));
  }
  if (const auto missing = missing_shards(result); !missing.empty()) {
    sentences.push_back(fmt::format("It is incomplete: it lacks {}.", format_shards(missing)));
  }
  if (result.shard) {
    sentences.push_back(
        fmt::format("This is only shard {} of {}.", result.shard->index, result.shard->count));
  }
  if (result.is_interrupted) {
    sentences.emplace_back("The run was interrupted, so it is not whole.");
  }
  const auto calling = std::ranges::find_if(result.variants, [](const Variant& variant) {
    return variant.calls_callee && variant.name == variant.baseline && variant.timing;
  });
  if (calling != result.variants.end()) {
    sentences.push_back(
        fmt::format("{}{} still makes the call, so a ratio to it is not the cost of a call.",
                    calling->name, calling->target == "cpu" ? " on the CPU" : ""));
  }
}

std::string headline_costs(const std::vector<BoundaryCost>& costs) {
  std::vector<std::string> same;
  std::vector<std::string> others;
  std::set<std::string> baselines;
  bool has_several = false;
  for (const auto& cost : costs) {
    baselines.insert(cost.baselines.begin(), cost.baselines.end());
    const auto all_are = [&](Verdict verdict) {
      return std::ranges::all_of(cost.cases,
                                 [&](const auto* each) { return each->ratio->verdict == verdict; });
    };
    if (all_are(Verdict::same)) {
      same.push_back(cost.boundary);
      continue;
    }
    has_several |= cost.cases.size() > 1;
    others.push_back(fmt::format("{} with {}{}", format_times(cost.median), cost.boundary,
                                 all_are(Verdict::undecided) ? " (undecided)" : ""));
  }
  const auto baseline = baselines.size() == 1 ? *baselines.begin() : "the baseline";
  const auto costly = fmt::format("the {}time is {}", has_several ? "median " : "", listed(others));
  const auto free = fmt::format("no difference shows with {}", listed(same, "or"));
  return fmt::format("against {}, {}.", baseline,
                     same.empty()     ? costly
                     : others.empty() ? free
                                      : free + "; " + costly);
}

std::string headline_cause(const Cause& cause) {
  const std::array<std::pair<std::optional<double>, const char*>, 3> shares{
      {{cause.occupancy, "lost occupancy"},
       {cause.call, "the call itself"},
       {cause.codegen, "worse code around the call"}}};
  const auto [share, name] = std::ranges::max(shares, {}, [](const auto& s) { return s.first; });
  if (share.value_or(0) < cause.unexplained) {
    return "Timed controls leave the largest part of that overhead unexplained.";
  }
  return *share > 1 ? fmt::format("Timed controls put all of that overhead down to {}.", name)
                    : fmt::format("Timed controls put {}% of that overhead down to {}.",
                                  std::lround(100 * *share), name);
}

void headline_slowest(const std::vector<BoundaryCost>& costs, std::vector<std::string>& sentences) {
  const Variant* slowest = nullptr;
  for (const auto& cost : costs) {
    for (const auto* variant : cost.cases) {
      if (variant->ratio->verdict == Verdict::slower &&
          (slowest == nullptr || variant->ratio->value > slowest->ratio->value)) {
        slowest = variant;
      }
    }
  }
  if (slowest == nullptr) {
    return;
  }
  auto text = fmt::format("The slowest call is in {}, at {}. ", slowest->name,
                          format_times(slowest->ratio->value));
  text += slowest->cause ? headline_cause(*slowest->cause)
                         : "Run with --explain to learn why, and which change gets it back.";
  sentences.push_back(text);
  if (const auto* best = slowest->best_remedy()) {
    sentences.push_back(fmt::format("To get it back: {} That leaves {} of its present time.",
                                    best->advice, format_times(best->ratio->value)));
  }
}

} // namespace

std::vector<BoundaryCost> boundary_costs(const RunResult& result, const std::string& target) {
  std::vector<BoundaryCost> costs;
  for (const auto& variant : result.variants) {
    if (variant.target != target || !variant.ratio || variant.is_empty_kernel()) {
      continue;
    }
    const auto baseline = std::ranges::find_if(result.variants, [&](const Variant& other) {
      return other.name == variant.baseline && other.target == target;
    });
    if (baseline != result.variants.end() && baseline->boundary != variant.boundary) {
      const auto known = std::ranges::find(costs, variant.boundary, &BoundaryCost::boundary);
      auto& cost =
          known != costs.end() ? *known : costs.emplace_back(BoundaryCost{variant.boundary});
      cost.cases.push_back(&variant);
      cost.baselines.insert(baseline->boundary);
    }
  }
  for (auto& cost : costs) {
    std::ranges::stable_sort(cost.cases, {}, ratio_to_baseline);
    std::vector<double> ratios;
    std::ranges::transform(cost.cases, std::back_inserter(ratios), ratio_to_baseline);
    cost.median = median(ratios);
  }
  std::ranges::stable_sort(costs, {}, &BoundaryCost::median);
  return costs;
}

std::vector<std::string> headline_of(const RunResult& result) {
  std::vector<std::string> sentences;
  headline_troubles(result, sentences);
  const auto on_gpu = boundary_costs(result, "cuda");
  const auto on_cpu = boundary_costs(result, "cpu");
  if (!on_gpu.empty()) {
    const bool spans_gpus = !result.device && !result.shards.empty();
    sentences.push_back(
        (spans_gpus ? "Over several GPUs, each ratio within one: " : "On the GPU, ") +
        headline_costs(on_gpu));
    headline_slowest(on_gpu, sentences);
  }
  if (on_gpu.empty() && !result.is_all_on_cpu()) {
    const auto rows = by_target(result).front();
    const bool is_timed = std::ranges::any_of(
        rows.variants, [](const Variant& variant) { return variant.timing.has_value(); });
    sentences.emplace_back(is_timed ? "No call boundary was timed against another."
                                    : "Nothing was timed on a GPU, so the CUDA figures show what "
                                      "the compiler did, and not what it costs.");
    constexpr std::size_t most_findings = 2;
    auto findings = findings_of(rows);
    findings.resize(std::min(findings.size(), most_findings));
    sentences.insert(sentences.end(), findings.begin(), findings.end());
  }
  if (!on_cpu.empty()) {
    sentences.push_back("On the CPU, which says nothing of a GPU: " + headline_costs(on_cpu));
  } else if (result.is_all_on_cpu()) {
    sentences.emplace_back("No call boundary was timed against another.");
  }
  return sentences;
}

} // namespace callcost
