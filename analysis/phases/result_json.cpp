#include "model/records_json.hpp"
#include "phases/result.hpp"

namespace callcost {

NLOHMANN_JSON_SERIALIZE_ENUM(DeviceKind, {{DeviceKind::other, "other"},
                                          {DeviceKind::gpu, "gpu"},
                                          {DeviceKind::cpu, "cpu"}})

std::string format_device_kind(DeviceKind kind) { return Json(kind); }
DeviceKind parse_device_kind(const std::string& word) { return Json(word).get<DeviceKind>(); }

namespace {

template <typename Value> Json named_phases(const ByPhase<Value>& values) {
  Json json;
  for (std::size_t phase = 0; phase < values.size(); ++phase) {
    json[phase_names[phase]] = values[phase];
  }
  return json;
}

void api_fields(auto& row, const auto& field) {
  field("name", row.name);
  field("api", row.api);
  field("workload", row.workload);
  field("device", row.device);
  field("device_kind", row.device_kind);
  field("hardware", row.hardware);
  field("driver", row.driver);
  field("status", row.status);
  field("reason", row.reason);
  field("intervals", row.intervals);
  field("ratio", row.ratio);
  field("steady_kernel_ns", row.steady_kernel_ns);
  field("overhead_in_kernels", row.overhead_in_kernels);
  field("payback_runs", row.payback_runs);
  field("max_error", row.max_error);
  field("checked", row.checked);
  field("first_run", row.first_run);
  field("runs", row.runs);
  field("steady_samples_ns", row.steady_samples_ns);
}

} // namespace

template <typename Value> void to_json(Json& json, const WallAndPhases<Value>& times) {
  json = {{"wall_ns", times.wall_ns}, {"phases_ns", named_phases(times.phases_ns)}};
}

template <typename Value> void from_json(const Json& json, WallAndPhases<Value>& times) {
  json.at("wall_ns").get_to(times.wall_ns);
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    json.at("phases_ns").at(phase_names[phase]).get_to(times.phases_ns[phase]);
  }
}

// The typical run stands flat in the row.
void to_json(Json& json, const ApiRow& row) {
  api_fields(row, Writer{json});
  const Json wall_ns = row.typical ? Json(row.typical->wall_ns) : Json();
  json["wall_ns"] = wall_ns;
  json["time_ns"] = wall_ns;
  json["phases_ns"] =
      row.typical ? named_phases(row.typical->phases_ns) : named_phases(ByPhase<Json>{});
}

void from_json(const Json& json, ApiRow& row) {
  api_fields(row, Reader{json});
  if (!json.at("wall_ns").is_null()) {
    row.typical = json.get<PhaseTimes>();
  }
}

CALLCOST_JSON_FIELDS(PhasesWorkload, name, elements, input_bytes, output_bytes, tolerance,
                     error_unit, plain_loop_ns)
CALLCOST_JSON_FIELDS(PhasesResult, toolkit, processor, threads, gpu, workloads, apis)

std::string to_text(const PhasesResult& result) { return to_text(result_json("phases", result)); }

PhasesResult parse_phases(const SavedResult& saved) { return read_result<PhasesResult>(saved); }

} // namespace callcost
