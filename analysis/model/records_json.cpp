#include "model/records_json.hpp"

#include <cmath>

namespace callcost {

// An unknown word reads as the first entry, which must therefore be the verdict that claims
// nothing.
NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::undecided, "undecided"},
                                       {Verdict::same, "same"},
                                       {Verdict::slower, "slower"},
                                       {Verdict::faster, "faster"}})

namespace {

void device_fields(auto& device, const auto& field) {
  field("ordinal", device.ordinal);
  field("name", device.name);
  field("uuid", device.uuid);
  field("arch", device.arch);
  field("driver", device.driver);
  field("multiprocessors", device.multiprocessors);
  field("memory_bytes", device.memory_bytes);
}

void timing_fields(auto& timing, const auto& field) {
  field("time_ns", timing.time_ns);
  field("time_low_ns", timing.low_ns);
  field("time_high_ns", timing.high_ns);
  field("noise_floor", timing.noise_floor);
  field.optional("tick_ns", timing.tick_ns);
  field("samples_ns", timing.samples_ns);
}

void ratio_fields(auto& ratio, const auto& field) {
  field("to", ratio.to);
  field("value", ratio.value);
  field("low", ratio.low);
  field("high", ratio.high);
  field("verdict", ratio.verdict);
}

} // namespace

void to_json(Json& json, const Device& device) {
  device_fields(device, Writer{json});
  // Left out where unknown, so that a merge keeps an earlier release's device as it was saved.
  if (device.driver_cuda) {
    json["driver_cuda"] = *device.driver_cuda;
  }
}

void from_json(const Json& json, Device& device) {
  device_fields(device, Reader{json});
  read_optional(json, "driver_cuda", device.driver_cuda);
}

void write_timing(Json& row, const std::optional<Timing>& timing) {
  if (timing) {
    timing_fields(*timing, Writer{row});
  } else {
    const Timing none;
    timing_fields(none, NullWriter{row});
  }
}

std::optional<Timing> read_timing(const Json& row) {
  if (!row.contains("time_ns") || row["time_ns"].is_null()) {
    return std::nullopt;
  }
  Timing timing;
  timing_fields(timing, Reader{row});
  return timing;
}

void write_counters(Json& row, const std::optional<Counters>& counters) {
  if (!counters) {
    return;
  }
  for (std::size_t index = 0; index < counter_table.size(); ++index) {
    const auto& counter = counter_table[index];
    const auto& value = counters->values[index];
    const bool is_whole = counter.unit == CounterUnit::count || counter.unit == CounterUnit::bytes;
    row["counters"][counter.name] = value && is_whole ? Json(std::llround(*value)) : Json(value);
  }
  row["counters_reason"] = counters->reason;
}

std::optional<Counters> read_counters(const Json& row) {
  if (!row.contains("counters")) {
    return std::nullopt;
  }
  Counters counters;
  for (std::size_t index = 0; index < counter_table.size(); ++index) {
    read_optional(row["counters"], counter_table[index].name, counters.values[index]);
  }
  read_optional(row, "counters_reason", counters.reason);
  return counters;
}

void to_json(Json& json, const Ratio& ratio) { ratio_fields(ratio, Writer{json}); }

void from_json(const Json& json, Ratio& ratio) { ratio_fields(ratio, Reader{json}); }

} // namespace callcost
