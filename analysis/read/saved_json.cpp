#include "read/saved.hpp"

#include "model/architecture.hpp"
#include "model/kernel_json.hpp"
#include "model/names.hpp"
#include "model/timing_json.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

namespace callcost {
namespace {

constexpr std::int64_t largest_figure = std::numeric_limits<std::uint32_t>::max();

bool is_count(const Json& value, std::int64_t least = 0, std::int64_t most = largest_figure) {
  return value.is_number_integer() && value >= least && value <= most;
}

// nlohmann would turn 1.5 into 1 and true into 1, and sums of huge figures would overflow.
void check_figures(const Json& object, const std::string& origin) {
  for (const auto& [key, value] : object.items()) {
    if ((key == "registers" || key == "sites" || key.ends_with("_bytes")) && !value.is_null() &&
        !is_count(value)) {
      throw bad_input(
          fmt::format("{} is not as callcost wrote it: {} is {:.40}", origin, key, value.dump()),
          "Save it again with --json, and do not edit it.");
    }
    if (value.is_structured() && key != "samples_ns") {
      check_figures(value, origin);
    }
  }
}

// A result names its device, and each row of a merged one names its own.
TimedOn with_device_of(const Json& json, TimedOn timed_on) {
  if (json.contains("device") && json["device"].is_object()) {
    read_optional(json["device"], "name", timed_on.gpu_name);
    read_optional(json["device"], "uuid", timed_on.gpu_uuid);
  }
  return timed_on;
}

VariantRow read_row(const Json& json, const TimedOn& timed_on) {
  VariantRow row{json.at("target").get<std::string>(), json.at("variant").get<std::string>()};
  read_optional(json, "elements", row.elements);
  std::optional<std::array<std::uint16_t, 3>> block;
  read_optional(json, "block", block);
  if (block) {
    row.block_size = std::int64_t{(*block)[0]} * (*block)[1] * (*block)[2];
  }
  row.timing = read_timing(json);
  row.timed_on = with_device_of(json, timed_on);
  if (json.contains("processor")) {
    row.timed_on = {json["processor"].at("name"), "CPU"};
  }
  return row;
}

class AllowanceReader {
public:
  AllowanceReader(const Json& table, std::string place) : table_(table), place_(std::move(place)) {}

  Figure count(const std::string& key, std::int64_t least = 0, std::int64_t most = largest_figure) {
    const auto* value = find(key);
    if (value != nullptr && !is_count(*value, least, most)) {
      refuse(key,
             fmt::format("a whole number from {} to {}, without quotation marks", least, most));
    }
    return value == nullptr ? Figure() : value->get<std::int64_t>();
  }

  std::optional<double> percent(const std::string& key) {
    const auto* value = find(key);
    // One warp is more than 1%, so such a figure was meant as a fraction.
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
    known_.push_back(key);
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
  AllowanceReader reader(table, place);
  Allowance allowance{reader.text("name").value_or(""),       reader.text("arch"),
                      reader.launch().or_else(launch),        reader.count("max_registers"),
                      reader.count("max_spill_bytes"),        reader.count("max_stack_bytes"),
                      reader.count("max_shared_bytes"),       reader.count("max_user_calls"),
                      reader.percent("min_occupancy_percent")};
  reader.refuse_other_keys();
  if (allowance.arch && !architecture_number(*allowance.arch)) {
    reader.refuse("arch", "an architecture such as \"sm_90\"");
  }
  if (allowance.pattern.empty()) {
    throw bad_input(place + " has no name", "Add a pattern, such as name = \"*\".");
  }
  if (!allowance.max_registers && !allowance.max_spill_bytes && !allowance.max_stack_bytes &&
      !allowance.max_shared_bytes && !allowance.max_user_calls &&
      !allowance.min_occupancy_percent) {
    throw bad_input(place + " sets no limit", "Add one, such as max_registers = 64.");
  }
  return allowance;
}

} // namespace

Inventory read_saved_result(std::string_view text, const std::string& origin) {
  const auto json = parse_result(text, origin);
  const bool is_run = json.contains("variants");
  const auto rows = json.find(is_run ? "variants" : "kernels");
  if (rows == json.end() || !rows->is_array() || rows->empty()) {
    throw bad_input(origin + " is a result with no list of kernels",
                    "Give what `callcost inspect` or `callcost run` saved with --json.");
  }
  check_figures(*rows, origin);
  return reading(origin, [&] {
    Inventory inventory{.origin = origin, .timed_on = with_device_of(json, {})};
    read_optional(json, "cold_l2", inventory.timed_on.cold_l2);
    for (const auto& row : *rows) {
      Entry entry{row.get<Kernel>(), origin,
                  is_run ? std::optional(read_row(row, inventory.timed_on)) : std::nullopt};
      check_name_length(entry.kernel.name);
      check_name_length(entry.title());
      inventory.entries.push_back(std::move(entry));
    }
    if (json.contains("functions") && !is_run) {
      check_figures(json["functions"], origin);
      json["functions"].get_to(inventory.functions);
    }
    inventory.timed_on.differs_by_row = std::ranges::any_of(inventory.entries, [&](const auto& e) {
      return e.row && e.runs_on_gpu() && e.row->timed_on.gpu_uuid != inventory.timed_on.gpu_uuid;
    });
    return inventory;
  });
}

Budget read_budget(std::string_view json_text, const std::string& origin) {
  const auto json = parse_json(json_text, origin);
  AllowanceReader top(json, origin);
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
