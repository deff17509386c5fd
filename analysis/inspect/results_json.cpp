// What inspect and diff save with --json.

#include "inspect/diff_document.hpp"
#include "inspect/gate_document.hpp"
#include "inspect/inspection_document.hpp"
#include "metrics/kernel_json.hpp"

#include <fmt/core.h>

#include <utility>

namespace callcost {
namespace {

Json entry_json(const Entry* entry) {
  if (entry == nullptr) {
    return nullptr;
  }
  // An ordered object copies all that it holds each time it grows.
  constexpr std::size_t fields = 40;
  auto json = Json::object();
  json.get_ref<Json::object_t&>().reserve(fields);
  to_json(json, entry->kernel);
  json["source"] = entry->source;
  json["occupancy"] = entry->occupancy;
  if (const auto& row = entry->row) {
    json["target"] = format_target(row->target);
    json["variant"] = row->variant;
    json["time_ns"] = row->timing ? Json(row->timing->time_ns) : Json();
  }
  return json;
}

// Adds a last field, a list with one row on each line. As a tree, the rows of a large build would
// take several times the memory of everything else.
template <typename Rows, typename ToJson>
std::string with_rows(const Json& head, const char* key, const Rows& rows, ToJson row_json) {
  auto text = to_text(head);
  text.resize(text.rfind("\n}"));
  text += fmt::format(",\n \"{}\": [", key);
  const char* separator = "\n  ";
  for (const auto& row : rows) {
    text += std::exchange(separator, ",\n  ");
    text += to_line(row_json(row));
    text.pop_back();
  }
  return std::move(text += "\n ]\n}\n");
}

Json gate_json(const GateResult* gate) {
  if (gate == nullptr) {
    return nullptr;
  }
  auto breaches = Json::array();
  for (const auto& [kind, rule, entry, detail] : gate->breaches) {
    breaches.push_back({{"rule", rule},
                        {"outcome", outcome_word(kind)},
                        {"name", entry != nullptr ? Json(entry->title()) : Json()},
                        {"arch", entry != nullptr ? Json(entry->kernel.arch) : Json()},
                        {"detail", detail}});
  }
  return {{"passed", gate->breaches.empty()},
          {"checks", gate->checks},
          {"breaches", breaches},
          {"notes", gate->notes}};
}

} // namespace

std::string inspection_json(const Inspection& inspection) {
  auto json = start_result("inspect");
  json["input"] = inspection.inventory.origin;
  json["block_size"] = inspection.launch.block_size;
  json["dynamic_shared_bytes"] = inspection.launch.dynamic_shared_bytes;
  json["gate"] = gate_json(inspection.gate);
  json["functions"] = inspection.inventory.functions;
  json["notices"] = inspection.inventory.notices;
  json["unread"] = inspection.inventory.unread;
  return with_rows(json, "kernels", inspection.inventory.entries, [&](const Entry& entry) {
    auto row = entry_json(&entry);
    if (inspection.with_inlining && !entry.kernel.inlining) {
      row["inlined"] = nullptr;
    }
    return row;
  });
}

std::string diff_json(const DiffReport& report) {
  const auto& diff = report.diff;
  auto json = start_result("diff");
  json["old"] = diff.before.origin;
  json["new"] = diff.after.origin;
  json["old_notices"] = diff.before.notices;
  json["new_notices"] = diff.after.notices;
  json["gate"] = gate_json(report.gate);
  return with_rows(json, "changes", diff.pairs, [](const Pair& pair) {
    return Json{{"name", pair.latest().title()},      {"arch", pair.latest().kernel.arch},
                {"status", status_word(pair.status)}, {"times_compared", !why_incomparable(pair)},
                {"old", entry_json(pair.before)},     {"new", entry_json(pair.after)}};
  });
}

} // namespace callcost
