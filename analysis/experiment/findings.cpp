#include "experiment/findings.hpp"

#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

// Working kernels that differ from their baselines in the boundary alone.
Variants crossing(const RunResult& result, const std::string& boundary) {
  return where(result, [&](const Variant& variant) {
    const auto* baseline = find_named(result.variants, variant.baseline);
    return variant.boundary == boundary && baseline != nullptr && baseline->boundary != boundary &&
           variant.is_sound() && baseline->is_sound() && !variant.is_empty_kernel() &&
           !baseline->is_empty_kernel();
  });
}

std::string range_of(Variants variants, Verdict verdict, std::size_t total) {
  std::erase_if(variants, [&](const auto* variant) { return variant->ratio->verdict != verdict; });
  if (variants.empty()) {
    return "";
  }
  const auto by = [](const Variant* variant) { return std::abs(std::log(variant->ratio->value)); };
  const auto [least, most] = std::ranges::minmax(variants, {}, by);
  const auto word = verdict == Verdict::slower ? "slower" : "faster";
  const auto widest = fmt::format("{} ({})", format_times(most->ratio->value), most->group);
  const auto count = total == 1 ? "," : fmt::format(" in {} of {} cases,", variants.size(), total);
  return variants.size() == 1 ? fmt::format("{}{} at {}", word, count, widest)
                              : fmt::format("{}{} at {} to {}", word, count,
                                            format_times(least->ratio->value), widest);
}

void describe_boundaries(const RunResult& result, Sentences& sentences) {
  std::vector<std::string> seen;
  std::vector<std::string> identical;
  std::vector<std::string> free;
  Sentences costs;
  for (const auto& variant : result.variants) {
    if (std::ranges::count(seen, variant.boundary) > 0) {
      continue;
    }
    seen.push_back(variant.boundary);
    auto cases = crossing(result, variant.boundary);
    const auto is_free_by_code = [&](const Variant* each) {
      return !each->calls_callee && each->has_code_of(*find_named(result.variants, each->baseline));
    };
    if (!cases.empty() && std::ranges::all_of(cases, is_free_by_code)) {
      identical.push_back(variant.boundary);
      continue;
    }
    std::erase_if(cases, [](const auto* each) { return !each->ratio; });
    std::vector<std::string> ranges{range_of(cases, Verdict::slower, cases.size()),
                                    range_of(cases, Verdict::faster, cases.size())};
    std::erase(ranges, "");
    if (!ranges.empty()) {
      costs.push_back(
          fmt::format("{} is {}.", variant.boundary,
                      ranges.size() == 1 ? ranges[0] : ranges[0] + ", and " + ranges[1]));
    } else if (!cases.empty() && std::ranges::all_of(cases, [&](const auto* each) {
                 return each->ratio->verdict == Verdict::same &&
                        !find_named(result.variants, each->baseline)->calls_callee;
               })) {
      free.push_back(variant.boundary);
    }
  }
  if (!identical.empty()) {
    sentences.push_back(
        fmt::format("No cost, since the machine code is the baseline's: {}.", listed(identical)));
  }
  if (!free.empty()) {
    sentences.push_back(fmt::format("No cost that this {} can resolve: {}.",
                                    result.is_all_on_cpu() ? "CPU" : "GPU", listed(free)));
  }
  sentences.insert(sentences.end(), costs.begin(), costs.end());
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
                      : fmt::format(" It could not from {}, so the gap between the two kinds is "
                                    "the work itself, and not the cost of a call.",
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
        "{} still {} the call, so a ratio to {} is not the cost of a call. To have it inlined, {}"
        "make forceinline the baseline.",
        listed(names), names.size() == 1 ? "makes" : "make", names.size() == 1 ? "it" : "one",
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
        "Under -rdc, ptxas reports registers from before the link: it says {} for {}, which runs "
        "with {}.",
        *most->kernel.before_link->registers, most->name, *most->kernel.resources.registers));
  }
}

void describe_axes(const RunResult& result, const GroupSummary& group, Sentences& sentences) {
  const auto changed = where(result, [&](const Variant& variant) {
    const auto* baseline = find_named(result.variants, variant.baseline);
    return variant.group == group.name && variant.ratio && baseline != nullptr &&
           baseline != &variant && baseline->boundary == variant.boundary;
  });
  const auto value = [](const Variant* variant) { return variant->ratio->value; };
  if (changed.empty()) {
    return;
  }
  const auto [best, worst] = std::ranges::minmax(changed, {}, value);
  if (best->ratio->verdict == Verdict::faster) {
    sentences.push_back(fmt::format("{} is faster than {}, at {}.", best->name, best->baseline,
                                    format_times(value(best))));
  }
  if (worst->ratio->verdict == Verdict::slower) {
    const auto others = where(result, [&](const Variant& variant) {
      return variant.baseline == worst->baseline && variant.boundary != worst->boundary &&
             variant.ratio && variant.ratio->verdict == Verdict::slower;
    });
    const auto* slowest = others.empty() ? nullptr : std::ranges::max(others, {}, value);
    sentences.push_back(fmt::format(
        "{} is slower than {}, at {}{}.", worst->name, worst->baseline, format_times(value(worst)),
        slowest == nullptr ? ""
                           : fmt::format(", where the slowest boundary, {}, is at {}",
                                         slowest->boundary, format_times(value(slowest)))));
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
    sentences.push_back("Against the limit: " + listed(parts) + ".");
  }
}

Sentences findings_on_one_target(const RunResult& result) {
  Sentences sentences;
  describe_calling_baselines(result, sentences);
  describe_boundaries(result, sentences);
  for (const auto& group : result.groups) {
    describe_empty_kernels(result, group, sentences);
  }
  describe_link(result, sentences);
  for (const auto& group : result.groups) {
    describe_axes(result, group, sentences);
  }
  describe_limits(result, sentences);
  const auto open = where(result, [](const Variant& variant) {
    return variant.ratio && variant.ratio->verdict == Verdict::undecided;
  });
  if (!open.empty()) {
    sentences.push_back(fmt::format(
        "The noise hides the verdict of {}{}. A larger --seconds may settle it.", open[0]->name,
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

std::vector<std::string> findings_of(const RunResult& result) {
  Sentences sentences;
  for (const auto& part : by_target(result)) {
    for (const auto& sentence : findings_on_one_target(part)) {
      sentences.push_back((part.is_all_on_cpu() ? "CPU: " : "") + sentence);
    }
  }
  return sentences;
}

} // namespace callcost
