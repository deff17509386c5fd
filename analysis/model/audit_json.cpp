#include "model/audit.hpp"
#include "model/device_json.hpp"
#include "model/kernel_json.hpp"
#include "model/timing_json.hpp"

namespace callcost {

// An unknown word reads as the first entry, so that one must claim nothing.
NLOHMANN_JSON_SERIALIZE_ENUM(BuildStatus, {{BuildStatus::failed, "failed"},
                                           {BuildStatus::skipped, "skipped"},
                                           {BuildStatus::wrong, "wrong"},
                                           {BuildStatus::built, "static"},
                                           {BuildStatus::measured, "measured"}})

NLOHMANN_JSON_SERIALIZE_ENUM(CodeChange, {{CodeChange::unknown, nullptr},
                                          {CodeChange::same, "same"},
                                          {CodeChange::changed, "changed"},
                                          {CodeChange::added, "added"}})

NLOHMANN_JSON_SERIALIZE_ENUM(Edit::Action, {{Edit::Action::by_hand, "by-hand"},
                                            {Edit::Action::create, "create"},
                                            {Edit::Action::append, "append"},
                                            {Edit::Action::replace, "replace"}})

CALLCOST_JSON_FIELDS(Edit, action, instruction, file, first_line, last_line, lines)
CALLCOST_JSON_FIELDS(Advice, build, recommended, summary)

void to_json(Json& json, const AuditedKernel& row) {
  to_json(json, row.kernel);
  json["occupancy"] = row.occupancy;
  json["code_change"] = row.code_change;
  json["launches"] = row.launches;
  write_timing(json, row.timing);
  json["ratio"] = row.ratio;
}

void from_json(const Json& json, AuditedKernel& row) {
  from_json(json, row.kernel);
  json.at("occupancy").get_to(row.occupancy);
  json.at("code_change").get_to(row.code_change);
  json.at("launches").get_to(row.launches);
  row.timing = read_timing(json);
  json.at("ratio").get_to(row.ratio);
}

void to_json(Json& json, const AuditedBuild& build) {
  json["name"] = build.name;
  json["status"] = build.status;
  json["reason"] = build.reason;
  json["build_seconds"] = build.build_seconds;
  json["rebuild_seconds"] = build.rebuild_seconds;
  write_timing(json, build.timing);
  json["ratio"] = build.ratio;
  json["output_differences"] = build.output_differences;
  json["caveats"] = build.caveats;
  json["edits"] = build.edits;
  json["removed_kernels"] = build.removed_kernels;
  json["kernels"] = build.kernels;
}

void from_json(const Json& json, AuditedBuild& build) {
  json.at("name").get_to(build.name);
  json.at("status").get_to(build.status);
  json.at("reason").get_to(build.reason);
  json.at("build_seconds").get_to(build.build_seconds);
  json.at("rebuild_seconds").get_to(build.rebuild_seconds);
  build.timing = read_timing(json);
  json.at("ratio").get_to(build.ratio);
  json.at("output_differences").get_to(build.output_differences);
  json.at("caveats").get_to(build.caveats);
  json.at("edits").get_to(build.edits);
  json.at("removed_kernels").get_to(build.removed_kernels);
  json.at("kernels").get_to(build.kernels);
}

CALLCOST_JSON_FIELDS(Audit, date, target, toolkit, arch, device, against, agrees_with_binary,
                     agreement_detail, compared_outputs, unrepeatable_outputs, compiler_seconds,
                     interrupted, warnings, advice, builds)

std::string to_text(const Audit& audit) {
  auto json = start_result("audit");
  to_json(json, audit);
  return to_text(json);
}

Audit parse_audit(const SavedResult& saved) {
  auto audit = reading(saved.origin, [&] { return saved.json().get<Audit>(); });
  if (audit.builds.empty()) {
    throw bad_input(saved.origin + " holds no build",
                    "Save it again with --json, and do not edit it.");
  }
  return audit;
}

std::string kernels_to_text(const std::vector<Kernel>& kernels) { return to_line(kernels); }

std::vector<Kernel> parse_kernels(std::string_view text, const std::string& origin) {
  return reading(origin, [&] { return parse_json(text, origin).get<std::vector<Kernel>>(); });
}

} // namespace callcost
