#include "experiment/causes/document.hpp"

#include "report/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

std::string percent(std::optional<double> fraction) {
  return fraction ? fmt::format("{}%", std::lround(100 * *fraction)) : "?";
}

std::string outcome_of(const Remedy& remedy) {
  if (!remedy.ratio) {
    return remedy.name + (remedy.status == Status::wrong ? " wrong"
                          : remedy.is_sound()            ? " untimed"
                                                         : " failed");
  }
  return fmt::format("{} {:.{}f}{}", remedy.name, remedy.ratio->value,
                     remedy.ratio->value < 0.1 || std::abs(remedy.ratio->value - 1) < 0.01 ? 3 : 2,
                     remedy.ratio->verdict == Verdict::slower ? " (worse)" : "");
}

std::string remedies_of(const Variant& variant) {
  auto text = fmt::format("{}: {}", variant.name, best_advice(variant));
  for (const auto& remedy : variant.remedies) {
    text += (&remedy == variant.remedies.data() ? " " : ", ") + outcome_of(remedy);
  }
  return text;
}

} // namespace

Table cause_table() {
  return {{{"variant", Align::left},
           {"ratio"},
           {"occupancy"},
           {"call"},
           {"codegen"},
           {"unexplained"},
           {"each within"}}};
}

std::vector<std::string> cause_row(const Variant& variant) {
  const auto& cause = *variant.cause;
  return {variant.name,
          format_ratio(*variant.ratio),
          percent(cause.occupancy),
          percent(cause.call),
          percent(cause.codegen),
          percent(cause.unexplained),
          cause.margin ? "±" + percent(std::ceil(100 * *cause.margin) / 100) : "?"};
}

std::string best_advice(const Variant& variant) {
  const bool is_timed = !variant.remedies.empty() && variant.remedies[0].ratio;
  return variant.best_remedy() != nullptr ? variant.best_remedy()->advice
         : is_timed                       ? "No remedy is measurably faster."
                                          : "No remedy could be timed.";
}

Paragraph cause_legend() {
  return {
      "occupancy: the baseline's code with the variant's number of warps. codegen: the callee "
      "inlined, but hidden from the optimiser and built with the variant's flags. call: on top of "
      "that, an empty call that saves the registers that the real one does. A negative share is a "
      "control that ran faster; a negative rest means that the controls together cost more than "
      "the variant. ?: no control could settle it. Launch geometry has no share of its own."};
}

void add_explanations(Document& document, const RunResult& result) {
  auto causes = cause_table();
  List remedies;
  for (const auto& variant : result.variants) {
    if (variant.cause && variant.ratio) {
      causes.rows.push_back(cause_row(variant));
      remedies.items.push_back(remedies_of(variant));
    }
  }
  if (causes.rows.empty()) {
    return;
  }
  document.emplace_back(Heading{"Why: each slower variant's overhead, split by timed controls"});
  document.emplace_back(causes);
  document.emplace_back(cause_legend());
  document.emplace_back(
      Heading{"What gets it back: the best change, then each one's time against the variant's"});
  document.emplace_back(remedies);
}

} // namespace callcost
