#include "inspect/budget.hpp"

#include "inspect/count_json.hpp"
#include "model/architecture.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

// Remembers the keys that it was asked for, so that any other can be refused.
class BudgetTable {
public:
  BudgetTable(const Json& table, std::string place) : table_(table), place_(std::move(place)) {}

  OptionalCount count(const std::string& key, std::int64_t least = 0,
                      std::int64_t most = largest_figure) {
    const auto* value = find(key);
    if (value != nullptr && !is_count(*value, least, most)) {
      refuse(key,
             fmt::format("a whole number from {} to {}, without quotation marks", least, most));
    }
    return value == nullptr ? OptionalCount() : value->get<std::int64_t>();
  }

  std::optional<double> percent(const std::string& key) {
    const auto* value = find(key);
    // One warp is more than 1% of a multiprocessor, so an occupancy below 1 was meant as a
    // fraction.
    if (value != nullptr && !(value->is_number() && *value > 1 && *value <= 100)) {
      refuse(key, "a percentage above 1 and up to 100, such as 50");
    }
    return value == nullptr ? std::nullopt : std::optional(value->get<double>());
  }

  std::optional<std::string> text(const std::string& key) {
    const auto* value = find(key);
    if (value != nullptr && !value->is_string()) {
      refuse(key, "text in quotation marks");
    }
    return value == nullptr ? std::nullopt : std::optional(value->get<std::string>());
  }

  Launch launch() {
    return {count("block_size", 1, max_block_size), count("dynamic_shared_bytes")};
  }

  const Json* find(const std::string& key) {
    if (std::ranges::count(known_, key) == 0) {
      known_.push_back(key);
    }
    return table_.contains(key) ? &table_[key] : nullptr;
  }

  void refuse_other_keys() const {
    for (const auto& [key, value] : table_.items()) {
      if (std::ranges::find(known_, key) == known_.end()) {
        throw bad_input(fmt::format("{} has the unknown key {:.80}", place_, key),
                        fmt::format("Did you mean {}? The keys here are {}.",
                                    nearest_names(key, known_, 1).at(0), listed(known_)));
      }
    }
  }

  [[noreturn]] void refuse(const std::string& key, const std::string& expected) const {
    throw bad_input(fmt::format("{} has {} = {:.80}", place_, key, table_[key].dump()),
                    fmt::format("Give {}.", expected));
  }

private:
  const Json& table_;
  std::string place_;
  std::vector<std::string> known_;
};

Allowance read_allowance(const Json& table, const std::string& place, const Launch& launch) {
  BudgetTable reader(table, place);
  Allowance allowance{.pattern = reader.text("name").value_or(""),
                      .arch = reader.text("arch"),
                      .launch = reader.launch().or_else(launch)};
  for (const auto& metric : metrics()) {
    const auto limit =
        metric.budget_key.empty() ? OptionalCount() : reader.count(std::string(metric.budget_key));
    if (limit) {
      allowance.limits.emplace_back(&metric, *limit);
    }
  }
  allowance.min_occupancy_percent = reader.percent("min_occupancy_percent");
  reader.refuse_other_keys();
  if (allowance.arch && !architecture_number(*allowance.arch)) {
    reader.refuse("arch", "an architecture such as \"sm_90\"");
  }
  if (allowance.pattern.empty()) {
    throw bad_input(place + " has no name", "Add a pattern, such as name = \"*\".");
  }
  if (allowance.limits.empty() && !allowance.min_occupancy_percent) {
    throw bad_input(place + " sets no limit", "Add one, such as max_registers = 64.");
  }
  return allowance;
}

} // namespace

Budget read_budget(std::string_view json_text, const std::string& origin) {
  const auto json = parse_json(json_text, origin);
  BudgetTable top(json, origin);
  const auto launch = top.launch();
  const auto* tables = top.find("kernel");
  top.refuse_other_keys();
  if (tables == nullptr || !tables->is_array() || tables->empty() ||
      !std::all_of(tables->begin(), tables->end(),
                   [](const Json& table) { return table.is_object(); })) {
    throw bad_input(origin + " has no [[kernel]] table",
                    "Start each set of limits with [[kernel]], in double brackets, and a name.");
  }
  Budget budget;
  for (const auto& table : *tables) {
    budget.push_back(read_allowance(
        table, fmt::format("{}, [[kernel]] {},", origin, budget.size() + 1), launch));
  }
  return budget;
}

} // namespace callcost
