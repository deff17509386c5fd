#include "audit/result.hpp"
#include "metrics/kernel_json.hpp"
#include "model/records_json.hpp"

namespace callcost {

// An unknown word reads as the first entry, so the first entry must claim nothing.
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

namespace {

void audited_kernel_fields(auto& row, const auto& field) {
  field("occupancy", row.occupancy);
  field("code_change", row.code_change);
  field("launches", row.launches);
  field("ratio", row.ratio);
}

void build_fields(auto& build, const auto& field) {
  field("name", build.name);
  field("status", build.status);
  field("reason", build.reason);
  field("build_seconds", build.build_seconds);
  field("rebuild_seconds", build.rebuild_seconds);
  field("ratio", build.ratio);
  field("output_differences", build.output_differences);
  field.optional("meaning_change", build.meaning_change);
  field("caveats", build.caveats);
  field.optional("notices", build.notices);
  field("edits", build.edits);
  field("removed_kernels", build.removed_kernels);
  field("kernels", build.kernels);
}

} // namespace

void to_json(Json& json, const AuditedKernel& row) {
  to_json(json, row.kernel);
  audited_kernel_fields(row, Writer{json});
  write_timing(json, row.timing);
}

void from_json(const Json& json, AuditedKernel& row) {
  audited_kernel_fields(row, Reader{json});
  from_json(json, row.kernel);
  row.timing = read_timing(json);
}

void to_json(Json& json, const AuditedBuild& build) {
  build_fields(build, Writer{json});
  write_timing(json, build.timing);
}

void from_json(const Json& json, AuditedBuild& build) {
  build_fields(build, Reader{json});
  build.timing = read_timing(json);
}

CALLCOST_JSON_FIELDS(Audit, target, toolkit, arch, device, against, agrees_with_binary,
                     agreement_detail, compared_outputs, unrepeatable_outputs, compiler_seconds,
                     advice, builds)

std::string to_text(const Audit& audit) { return to_text(result_json("audit", audit)); }

Audit parse_audit(const SavedResult& saved) {
  auto audit = read_result<Audit>(saved);
  if (audit.builds.empty()) {
    throw bad_input(saved.origin + " holds no build",
                    "Save it again with --json, and do not edit it.");
  }
  return audit;
}

} // namespace callcost
