#include "experiment/result.hpp"
#include "metrics/kernel_json.hpp"
#include "model/records_json.hpp"

namespace callcost {

namespace {

void row_fields(auto& row, const auto& field) {
  field("status", row.status);
  field("reason", row.reason);
  field("occupancy", row.occupancy);
  field("cubin", row.cubin);
  field("build_seconds", row.build_seconds);
  field("block", row.block);
  field("grid", row.grid);
  field("max_error", row.max_error);
  field("checked", row.checked);
  field("ratio", row.ratio);
}

void write_row(Json& json, const Row& row) {
  row_fields(row, Writer{json});
  to_json(json, row.kernel);
  write_timing(json, row.timing);
}

void read_row(const Json& json, Row& row) {
  row_fields(row, Reader{json});
  from_json(json, row.kernel);
  row.timing = read_timing(json);
}

void variant_fields(auto& variant, const auto& field) {
  field("variant", variant.name);
  field("workload", variant.workload);
  field("boundary", variant.boundary);
  field("target", variant.target);
  field("group", variant.group);
  field("baseline", variant.baseline);
  field("toolkit", variant.toolkit);
  field("flags", variant.flags);
  field("elements", variant.elements);
  field("lost_call", variant.lost_call);
  field("calls_callee", variant.calls_callee);
  field("limit_ratio", variant.limit_ratio);
}

void result_fields(auto& result, const auto& field) {
  field("experiment", result.experiment);
  field("toolkit", result.toolkit);
  field("arch", result.arch);
  field("device", result.device);
  field("cold_l2", result.cold_l2);
  field("variants", result.variants);
}

void group_fields(auto& group, const auto& field) {
  field("name", group.name);
  field("about", group.about);
  field("requested_elements", group.requested_elements);
  field("elements", group.elements);
  field("error_unit", group.unit);
  field("tolerance", group.tolerance);
  field("relative_tolerance", group.relative_tolerance);
}

} // namespace

// The margin stands apart, so that the values of `cause` add up to 1.
void to_json(Json& json, const Cause& cause) {
  for (const auto& each : share_table) {
    json[each.name] = cause.*each.share;
  }
  json["unexplained"] = cause.unexplained;
}

// A result that is older than a share leaves that share empty.
void from_json(const Json& json, Cause& cause) {
  for (const auto& each : share_table) {
    read_optional(json, each.name, cause.*each.share);
  }
  json.at("unexplained").get_to(cause.unexplained);
}

CALLCOST_JSON_FIELDS(Processor, name, compiler)

void to_json(Json& json, const Variant& variant) {
  variant_fields(variant, Writer{json});
  write_row(json, variant);
  if (variant.processor) {
    json["processor"] = variant.processor;
    json["library"] = variant.library;
  }
  if (variant.shard) {
    json["shard"] = variant.shard;
    json["device"] = variant.device;
  }
  write_counters(json, variant.counters);
  if (!variant.cause) {
    return;
  }
  json["cause"] = *variant.cause;
  json["cause_margin"] = variant.cause->margin;
  json["controls"] = json["remedies"] = Json::array();
  for (const auto& control : variant.controls) {
    write_row(json["controls"].emplace_back(Json{{"control", control.name}}), control);
  }
  for (const auto& remedy : variant.remedies) {
    const Json opening{{"remedy", remedy.name}, {"advice", remedy.advice}};
    write_row(json["remedies"].emplace_back(opening), remedy);
  }
}

void from_json(const Json& json, Variant& variant) {
  variant_fields(variant, Reader{json});
  read_row(json, variant);
  read_optional(json, "processor", variant.processor);
  read_optional(json, "library", variant.library);
  read_optional(json, "shard", variant.shard);
  read_optional(json, "device", variant.device);
  variant.counters = read_counters(json);
  read_optional(json, "cause", variant.cause);
  if (!variant.cause) {
    return;
  }
  json.at("cause_margin").get_to(variant.cause->margin);
  for (const auto& control : json.at("controls")) {
    read_row(control, variant.controls.emplace_back(Row{.name = control.at("control")}));
  }
  for (const auto& remedy : json.at("remedies")) {
    read_row(remedy, variant.remedies.emplace_back(
                         Remedy{{.name = remedy.at("remedy")}, remedy.at("advice")}));
  }
}

CALLCOST_JSON_FIELDS(Shard, index, count, identity, places, repeated)

namespace {

void write_run(Json& json, const RunResult& result) {
  to_json(json, static_cast<const ResultHeader&>(result));
  result_fields(result, Writer{json});
  json["groups"] = Json::array();
  for (const auto& group : result.groups) {
    auto& entry = json["groups"].emplace_back();
    group_fields(group, Writer{entry});
    entry["target"] = group.target;
    entry["excerpts"] = group.excerpts;
    entry["companions"] = Json::array();
    for (const auto& timed : group.companions) {
      entry["companions"].push_back({{"name", timed.name}, {"samples_ns", timed.samples_ns}});
    }
  }
  if (result.shard) {
    json["shard"] = result.shard;
  }
  for (const auto& part : result.shards) {
    write_run(json["shards"].emplace_back(), part);
    json["shards"].back()["invocation"] = part.invocation;
  }
}

RunResult read_run(const Json& json) {
  RunResult result;
  from_json(json, static_cast<ResultHeader&>(result));
  result_fields(result, Reader{json});
  for (const auto& entry : json.at("groups")) {
    auto& group = result.groups.emplace_back();
    group_fields(group, Reader{entry});
    read_optional(entry, "excerpts", group.excerpts);
    read_optional(entry, "target", group.target);
    for (const auto& timed : entry.at("companions")) {
      group.companions.push_back(
          {.name = timed.at("name"), .samples_ns = timed.at("samples_ns").get<SamplesNs>()});
    }
  }
  read_optional(json, "shard", result.shard);
  read_optional(json, "invocation", result.invocation);
  return result;
}

void check_shard(const std::optional<Shard>& shard, const std::string& origin) {
  if (!shard || shard->index < 1 || shard->index > shard->count || shard->count > Shard::most) {
    throw not_as_written(origin, "a shard's number is out of range");
  }
}

} // namespace

std::string to_text(const RunResult& result) {
  auto json = start_result("run");
  write_run(json, result);
  return to_text(json);
}

RunResult parse_run_result(const SavedResult& saved) {
  const auto& json = saved.json();
  return reading(saved.origin, [&] {
    auto result = read_run(json);
    if (result.shard) {
      check_shard(result.shard, saved.origin);
    }
    for (const auto& part : json.value("shards", Json::array())) {
      check_shard(result.shards.emplace_back(read_run(part)).shard, saved.origin);
    }
    return result;
  });
}

} // namespace callcost
