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

NLOHMANN_JSON_SERIALIZE_ENUM(TimedBy, {{TimedBy::none, nullptr},
                                       {TimedBy::replay, "replay"},
                                       {TimedBy::runs, "runs"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Memory, {{Memory::unknown, nullptr},
                                      {Memory::same, "same"},
                                      {Memory::differs, "differs"}})

NLOHMANN_JSON_SERIALIZE_ENUM(Goal, {{Goal::time, goal_words[0]},
                                    {Goal::build, goal_words[1]},
                                    {Goal::size, goal_words[2]}})

CALLCOST_JSON_FIELDS(SingleRun, ratio, noise)
CALLCOST_JSON_FIELDS(UntriedChange, name, reason)
CALLCOST_JSON_FIELDS(SearchSummary, goal, seconds, is_complete, untried)
CALLCOST_JSON_FIELDS(ExecutedCall, callee, caller, file, line, executions)
CALLCOST_JSON_FIELDS(KernelCause, against, ratio, occupancy, unexplained, margin)
CALLCOST_JSON_FIELDS(Edit, action, instruction, file, first_line, last_line, lines)
CALLCOST_JSON_FIELDS(Advice, build, recommended, summary)

// A register cap is a number, and every other value is text.
void to_json(Json& json, const Change& change) {
  json = {{"name", change.name},
          {"change", change_words.at(static_cast<std::size_t>(change.kind))},
          {"function", change.function},
          {"value", change.value}};
  if (change.kind == Change::Kind::registers) {
    json["value"] = std::stoi(change.value.value());
  }
}

void from_json(const Json& json, Change& change) {
  // A word that this release does not know reads as the last, `flags`.
  const auto* word =
      std::find(change_words.begin(), change_words.end() - 1, json.at("change").get<std::string>());
  change.kind = static_cast<Change::Kind>(word - change_words.begin());
  json.at("name").get_to(change.name);
  json.at("function").get_to(change.function);
  const auto& value = json.at("value");
  change.value = change.kind == Change::Kind::registers ? std::to_string(value.get<int>())
                                                        : value.get<std::optional<std::string>>();
}

namespace {

void audited_kernel_fields(auto& row, const auto& field) {
  field("occupancy", row.occupancy);
  field("code_change", row.code_change);
  field("launches", row.launches);
  field("ratio", row.ratio);
  field.optional("timed_by", row.timed_by);
  field.optional("memory", row.memory);
  field.optional("memory_difference", row.memory_difference);
  field.optional("replay_obstacle", row.replay_obstacle);
  field.optional("replayed_launches", row.replayed_launches);
  field.optional("traced_ns", row.traced_ns);
  field.optional("executed_calls", row.executed_calls);
  field.optional("executed_calls_reason", row.executed_calls_reason);
  field.optional("cause", row.cause);
}

void build_fields(auto& build, const auto& field) {
  field("name", build.name);
  field("status", build.status);
  field("reason", build.reason);
  field("build_seconds", build.build_seconds);
  field("rebuild_seconds", build.rebuild_seconds);
  field.optional("code_bytes", build.code_bytes);
  field.optional("changes", build.changes);
  field.optional("same_code_as", build.same_code_as);
  field.optional("single_run", build.single_run);
  field("ratio", build.ratio);
  field.optional("timed_by", build.timed_by);
  field.optional("confirmation", build.confirmation);
  field("output_differences", build.output_differences);
  field.optional("meaning_change", build.meaning_change);
  field("caveats", build.caveats);
  field.optional("notices", build.notices);
  field("edits", build.edits);
  field("removed_kernels", build.removed_kernels);
  field("kernels", build.kernels);
}

// A result that names no method has its times from whole-program runs.
void read_time(const Json& json, auto& row) {
  row.timing = read_timing(json);
  row.timed_by = row.timing && row.timed_by == TimedBy::none ? TimedBy::runs : row.timed_by;
}

} // namespace

void to_json(Json& json, const AuditedKernel& row) {
  to_json(json, row.kernel);
  audited_kernel_fields(row, Writer{json});
  write_timing(json, row.timing);
  write_counters(json, row.counters);
}

void from_json(const Json& json, AuditedKernel& row) {
  audited_kernel_fields(row, Reader{json});
  from_json(json, row.kernel);
  read_time(json, row);
  row.counters = read_counters(json);
}

void to_json(Json& json, const AuditedBuild& build) {
  build_fields(build, Writer{json});
  write_timing(json, build.timing);
}

void from_json(const Json& json, AuditedBuild& build) {
  build_fields(build, Reader{json});
  read_time(json, build);
}

CALLCOST_JSON_FIELDS(Audit, target, toolkit, arch, device, against, agrees_with_binary,
                     agreement_detail, compared_outputs, unrepeatable_outputs, compiler_seconds,
                     advice, builds)

std::string to_text(const Audit& audit) {
  auto json = result_json(audit.search ? "tune" : "audit", audit);
  if (audit.search) {
    json["search"] = *audit.search;
  }
  return to_text(json);
}

Audit parse_audit(const SavedResult& saved) {
  auto audit = read_result<Audit>(saved);
  if (saved.command == "tune") {
    reading(saved.origin, [&] { saved.json().at("search").get_to(audit.search.emplace()); });
  }
  if (audit.builds.empty()) {
    throw bad_input(saved.origin + " holds no build",
                    "Save it again with --json, and do not edit it.");
  }
  return audit;
}

} // namespace callcost
