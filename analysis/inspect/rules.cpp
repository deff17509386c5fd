#include "inspect/rules.hpp"

#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace callcost {
namespace {

Error bad_rule(const std::string& text, const std::string& remedy) {
  return bad_input(fmt::format("cannot read the rule \"{:.80}\"", text), remedy);
}

std::optional<double> scale_of(std::string_view unit, bool is_time, double bound) {
  const std::map<std::string_view, double> nanoseconds{
      {"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  if (unit == "%" || (unit.empty() && (!is_time || bound == 0))) {
    return 1;
  }
  const auto found = nanoseconds.find(unit);
  return is_time && found != nanoseconds.end() ? std::optional(found->second) : std::nullopt;
}

// A log gives a callee's saves and spills as one figure. While that stays the same, so do both.
bool has_same_callee_spills(const Pair& pair, const Metric& metric) {
  const auto& before = pair.before->kernel;
  const auto& after = pair.after->kernel;
  return metric.name == "spills" && !before.code && !after.code &&
         before.callee_spill_bytes == after.callee_spill_bytes &&
         before.callee_spill_load_bytes == after.callee_spill_load_bytes;
}

void check_figure(const Rule& rule, const Metric& metric, const Pair& pair, GateResult& result) {
  ++result.checks;
  const auto before = metric.final_of(pair.before->kernel);
  const auto after = metric.final_of(pair.after->kernel);
  const auto is_past = [&](OptionalCount new_figure, OptionalCount old_figure) {
    return static_cast<double>(*new_figure) > rule.most_after(static_cast<double>(*old_figure));
  };
  const bool same_callees = before.most && after.most && has_same_callee_spills(pair, metric);
  if (same_callees ? !is_past(after.least, before.least)
                   : before.least && after.most && !is_past(after.most, before.least)) {
    return;
  }
  if (before.most && after.least && is_past(same_callees ? after.most : after.least, before.most)) {
    result.breaches.push_back({Breach::Kind::broken, rule.text, pair.after,
                               fmt::format("{} rose from {} to {}", metric.label,
                                           metric.lower_bound_of(pair.before->kernel, false),
                                           metric.lower_bound_of(pair.after->kernel, false))});
    return;
  }
  const auto new_doubt = metric.doubt_about(pair.after->kernel);
  result.breaches.push_back(
      {Breach::Kind::unknown, rule.text, pair.after,
       fmt::format("{} {} {}", new_doubt ? "new" : "old", metric.label,
                   new_doubt ? *new_doubt : *metric.doubt_about(pair.before->kernel))});
}

void check_time(const Rule& rule, const Pair& pair, GateResult& result) {
  ++result.checks;
  if (const auto why = why_incomparable(pair)) {
    result.breaches.push_back({Breach::Kind::unknown, rule.text, pair.after, *why});
    return;
  }
  const auto& before = *pair.before->row->timing;
  const auto& after = *pair.after->row->timing;
  const auto rise = fmt::format("time rose by {:.1f}%", 100 * (after.time_ns / before.time_ns - 1));
  if (span_of(after).low_ns > rule.most_after(span_of(before).high_ns)) {
    result.breaches.push_back(
        {Breach::Kind::broken, rule.text, pair.after, rise + ", beyond the noise of both results"});
  } else if (after.time_ns > rule.most_after(before.time_ns)) {
    result.notes.push_back(
        fmt::format("{}: {}, which noise does not let one tell from the bound {}",
                    pair.after->title(), rise, rule.text));
  }
}

// A kernel that one side lacks is held to no rule, so that side must be known to lack it.
void check_both_sides_whole(const Diff& diff, GateResult& result) {
  for (const auto* side : {&diff.before, &diff.after}) {
    for (const auto& unread : side->unread) {
      result.add_unread(unread);
    }
    const bool is_new = side == &diff.after;
    const auto lacked = diff.count(is_new ? Pair::Status::disappeared : Pair::Status::appeared);
    if (side->gap && lacked > 0) {
      result.breaches.push_back(
          {Breach::Kind::unknown, "input", nullptr,
           fmt::format("{}, and lacks {} of the {} variants. Merge them all first", *side->gap,
                       lacked, is_new ? "old" : "new")});
    }
  }
}

} // namespace

bool Rule::needs_machine_code() const {
  return std::ranges::any_of(metrics, &Metric::needs_machine_code);
}

double Rule::most_after(double before) const {
  // In this order a whole percentage of a whole number is exact.
  return before + (in_percent ? before * bound / 100 : bound);
}

Rule parse_rule(const std::string& text) {
  auto words = metric_names();
  words.emplace_back("time");
  std::string compact = text;
  std::erase(compact, ' ');
  const auto sign = compact.find('>');
  if (sign == std::string::npos) {
    throw bad_rule(text,
                   "Write it as in --fail-on 'registers>0', in quotation marks: without them the "
                   "shell takes > for a redirection.");
  }
  const auto word = compact.substr(0, sign);
  if (std::ranges::find(words, word) == words.end()) {
    throw bad_rule(text, fmt::format("Did you mean {}? A rule bounds {}.",
                                     nearest_names(word, words, 1).at(0), listed(words, "or")));
  }
  Rule rule{.text = compact, .metrics = metrics_named(word)};
  const auto bound = std::string_view(compact).substr(sign + 1);
  const auto [end, failure] = std::from_chars(bound.begin(), bound.end(), rule.bound);
  const std::string_view unit(end, bound.end());
  const auto scale = scale_of(unit, word == "time", rule.bound);
  if (failure != std::errc() || !scale || !std::isfinite(rule.bound * *scale) || rule.bound < 0) {
    throw bad_rule(
        text, word == "time"
                  ? "Give the largest increase in percent, ns, us, ms or s, as in 'time>2%'."
                  : fmt::format("Give the largest increase, as in '{0}>0' or '{0}>10%'.", word));
  }
  rule.bound *= *scale;
  rule.in_percent = unit == "%";
  return rule;
}

GateResult check_rules(const std::vector<Rule>& rules, const Diff& diff) {
  GateResult result;
  for (const auto& rule : rules) {
    if (const auto why = why_incomparable(diff.before.timed_on, diff.after.timed_on);
        why && rule.metrics.empty()) {
      throw bad_input(
          fmt::format("cannot check {} on {} and {}: {}", rule.text, diff.before.origin,
                      diff.after.origin, *why),
          "Save both with `callcost run --json`, on one GPU and with the same options.");
    }
    const auto checks_before = result.checks;
    for (const auto& pair : diff.pairs) {
      if (pair.matched() && rule.metrics.empty()) {
        check_time(rule, pair, result);
      } else if (pair.matched() && pair.after->runs_on_gpu()) {
        for (const auto* metric : rule.metrics) {
          check_figure(rule, *metric, pair, result);
        }
      }
    }
    if (result.checks == checks_before) {
      result.breaches.push_back(
          {Breach::Kind::unknown, rule.text, nullptr,
           "no kernel matched: the two sides share no name and architecture"});
    }
  }
  if (!rules.empty()) {
    check_both_sides_whole(diff, result);
  }
  if (const auto appeared = diff.count(Pair::Status::appeared); appeared > 0 && !rules.empty()) {
    result.notes.push_back(fmt::format("no rule bounds a kernel that appeared, and {} did. "
                                       "`inspect --budget` holds new kernels to limits",
                                       appeared));
  }
  return result;
}

} // namespace callcost
