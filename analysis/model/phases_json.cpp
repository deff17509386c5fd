#include "model/device_json.hpp"
#include "model/phases.hpp"
#include "model/row_status_json.hpp"
#include "model/timing_json.hpp"

namespace callcost {
namespace {

template <typename Figure> Json named_phases(const ByPhase<Figure>& figures) {
  Json json;
  for (std::size_t phase = 0; phase < figures.size(); ++phase) {
    json[phase_names[phase]] = figures[phase];
  }
  return json;
}

template <typename Figure> void read_phases(const Json& json, ByPhase<Figure>& figures) {
  for (std::size_t phase = 0; phase < figures.size(); ++phase) {
    json.at(phase_names[phase]).get_to(figures[phase]);
  }
}

} // namespace

void to_json(Json& json, const PhaseTimes& times) {
  json = {{"wall_ns", times.wall_ns}, {"phases_ns", named_phases(times.phases_ns)}};
}

void from_json(const Json& json, PhaseTimes& times) {
  json.at("wall_ns").get_to(times.wall_ns);
  read_phases(json.at("phases_ns"), times.phases_ns);
}

void to_json(Json& json, const PhaseIntervals& intervals) {
  json = {{"wall_ns", intervals.wall_ns}, {"phases_ns", named_phases(intervals.phases_ns)}};
}

void from_json(const Json& json, PhaseIntervals& intervals) {
  json.at("wall_ns").get_to(intervals.wall_ns);
  read_phases(json.at("phases_ns"), intervals.phases_ns);
}

void to_json(Json& json, const ApiRow& row) {
  const Json wall_ns = row.typical ? Json(row.typical->wall_ns) : Json();
  json = {{"name", row.name},
          {"api", row.api},
          {"workload", row.workload},
          {"device", row.device},
          {"device_kind", row.device_kind},
          {"hardware", row.hardware},
          {"driver", row.driver},
          {"status", row.status},
          {"reason", row.reason},
          {"wall_ns", wall_ns},
          {"phases_ns",
           row.typical ? named_phases(row.typical->phases_ns) : named_phases(ByPhase<Json>{})},
          {"intervals", row.intervals},
          {"time_ns", wall_ns},
          {"ratio", row.ratio},
          {"steady_kernel_ns", row.steady_kernel_ns},
          {"overhead_in_kernels", row.overhead_in_kernels},
          {"payback_runs", row.payback_runs},
          {"max_error", row.max_error},
          {"checked", row.checked},
          {"first_run", row.first_run},
          {"runs", row.runs},
          {"steady_samples_ns", row.steady_samples_ns}};
}

void from_json(const Json& json, ApiRow& row) {
  json.at("name").get_to(row.name);
  json.at("api").get_to(row.api);
  json.at("workload").get_to(row.workload);
  json.at("device").get_to(row.device);
  json.at("device_kind").get_to(row.device_kind);
  json.at("hardware").get_to(row.hardware);
  json.at("driver").get_to(row.driver);
  json.at("status").get_to(row.status);
  json.at("reason").get_to(row.reason);
  if (!json.at("wall_ns").is_null()) {
    row.typical = json.get<PhaseTimes>();
  }
  json.at("intervals").get_to(row.intervals);
  json.at("ratio").get_to(row.ratio);
  json.at("steady_kernel_ns").get_to(row.steady_kernel_ns);
  json.at("overhead_in_kernels").get_to(row.overhead_in_kernels);
  json.at("payback_runs").get_to(row.payback_runs);
  json.at("max_error").get_to(row.max_error);
  json.at("checked").get_to(row.checked);
  json.at("first_run").get_to(row.first_run);
  json.at("runs").get_to(row.runs);
  json.at("steady_samples_ns").get_to(row.steady_samples_ns);
}

CALLCOST_JSON_FIELDS(PhasesWorkload, name, elements, input_bytes, output_bytes, tolerance,
                     error_unit, plain_loop_ns)
CALLCOST_JSON_FIELDS(PhasesResult, date, toolkit, processor, threads, gpu, interrupted, warnings,
                     workloads, apis)
CALLCOST_JSON_FIELDS(PhasesEntrant, name, workload, command, environment, is_steady_only)
CALLCOST_JSON_FIELDS(PhasesJob, folder, scratch, workloads, entrants, runs, seconds,
                     timeout_seconds)

std::string to_text(const PhasesResult& result) {
  auto json = start_result("phases");
  to_json(json, result);
  return to_text(json);
}

PhasesResult parse_phases(const SavedResult& saved) {
  return reading(saved.origin, [&] { return saved.json().get<PhasesResult>(); });
}

std::string to_text(const PhasesJob& job) { return to_text(Json(job)); }
PhasesJob parse_phases_job(const std::string& text) { return parse_json(text, "the job"); }

} // namespace callcost
