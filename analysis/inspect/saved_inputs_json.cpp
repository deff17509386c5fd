#include "inspect/saved_kernels.hpp"

#include "inspect/count_json.hpp"
#include "metrics/kernel_json.hpp"
#include "model/records_json.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace callcost {
namespace {

// nlohmann would turn 1.5 into 1 and true into 1, and sums of huge figures would overflow.
void check_figures(const Json& object, const std::string& origin) {
  for (const auto& [key, value] : object.items()) {
    if ((key == "registers" || key == "sites" || key.ends_with("_bytes")) && !value.is_null() &&
        !is_count(value)) {
      throw not_as_written(origin, fmt::format("{} is {:.40}", key, value.dump()));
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
  VariantRow row{json.at("target").get<VariantTarget>(), json.at("variant").get<std::string>()};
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

std::optional<std::string> gap_in(const Json& json, const std::string& origin) {
  const bool is_merged = json.contains("shards") && !json["shards"].empty();
  if (!is_merged && !json.contains("shard")) {
    return std::nullopt;
  }
  const auto held = is_merged ? json["shards"].size() : 1;
  const auto& first = is_merged ? json["shards"].at(0) : json;
  const auto count = first.at("shard").at("count").get<std::size_t>();
  if (held >= count) {
    return std::nullopt;
  }
  return fmt::format("{} holds only {} of its run's {} shards", origin, held, count);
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
    inventory.gap = gap_in(json, origin);
    read_optional(json, "cold_l2", inventory.timed_on.cold_l2);
    for (const auto& row : *rows) {
      Entry entry{row.get<Kernel>(), origin,
                  is_run ? std::optional(read_row(row, inventory.timed_on)) : std::nullopt};
      check_name_length(entry.kernel.name);
      check_name_length(entry.title());
      inventory.entries.push_back(std::move(entry));
    }
    if (!is_run) {
      check_figures(json.value("functions", Json::array()), origin);
      read_beside_kernels(json, inventory);
    }
    inventory.timed_on.differs_by_row = std::ranges::any_of(inventory.entries, [&](const auto& e) {
      return e.row && e.runs_on_gpu() && e.row->timed_on.gpu_uuid != inventory.timed_on.gpu_uuid;
    });
    return inventory;
  });
}

} // namespace callcost
