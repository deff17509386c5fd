#include "host/result.hpp"
#include "model/records_json.hpp"

namespace callcost {

CALLCOST_JSON_FIELDS(Settling, warm_up_ns, compilations, compilations_while_timed, drift)
CALLCOST_JSON_FIELDS(HostMachine, processor, cores)

namespace {

void write_point(Json& json, const std::optional<SweepPoint>& point) {
  json["ratio"] = point ? Json(point->ratio) : Json();
  write_timing(json, point ? std::optional(point->timing) : std::nullopt);
  json["plain"] = nullptr;
  if (point) {
    write_timing(json["plain"], point->plain);
  }
}

SweepPoint read_point(const Json& json, std::uint64_t size) {
  const auto timing_in = [](const Json& holder) {
    // Throws on a null, as for any other field of the wrong type.
    static_cast<void>(holder.at("time_ns").get<double>());
    return *read_timing(holder);
  };
  return {size, timing_in(json), timing_in(json.at("plain")), json.at("ratio").get<Ratio>()};
}

void boundary_fields(auto& row, const auto& field) {
  field("name", row.name);
  field("status", row.status);
  field("reason", row.reason);
  field("method", row.method);
  field("runtime", row.runtime);
  field("device", row.device);
  field("first_call_ns", row.first_call_ns);
  field("first_call_cached_ns", row.first_call_cached_ns);
  field("fixed_ns", row.fixed_ns);
  field("bytes_per_second", row.bytes_per_second);
  field("break_even_size", row.break_even_size);
  field("faster_from_size", row.faster_from_size);
  field("settling", row.settling);
  field("first_call_samples_ns", row.first_call_samples_ns);
}

} // namespace

// The empty call's timing stands flat in the row, as that of anything timed does.
void to_json(Json& json, const HostBoundary& row) {
  boundary_fields(row, Writer{json});
  json["ns_per_call"] = row.empty_call ? Json(row.empty_call->timing.time_ns) : Json();
  write_point(json, row.empty_call);
  json["sweep"] = Json::array();
  for (const auto& point : row.sweep) {
    write_point(json["sweep"].emplace_back(Json{{"size", point.size}}), point);
  }
}

void from_json(const Json& json, HostBoundary& row) {
  boundary_fields(row, Reader{json});
  if (row.status == Status::measured) {
    row.empty_call = read_point(json, 0);
  }
  for (const auto& point : json.at("sweep")) {
    row.sweep.push_back(read_point(point, point.at("size").get<std::uint64_t>()));
  }
}

CALLCOST_JSON_FIELDS(HostResult, machine, processes, boundaries)

std::string to_text(const HostResult& result) { return to_text(result_json("host", result)); }

HostResult parse_host_result(const SavedResult& saved) { return read_result<HostResult>(saved); }

} // namespace callcost
