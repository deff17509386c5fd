// The JSON forms of inspect and diff: their results, and SARIF.

#include "model/kernel_json.hpp"
#include "report/comparison.hpp"
#include "report/inspection.hpp"
#include "report/kernel_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace callcost {
namespace {

Json entry_json(const Entry* entry) {
  if (entry == nullptr) {
    return nullptr;
  }
  // An ordered object copies all that it holds each time it grows.
  constexpr std::size_t fields = 24;
  auto json = Json::object();
  json.get_ref<Json::object_t&>().reserve(fields);
  to_json(json, entry->kernel);
  json["source"] = entry->source;
  json["occupancy"] = entry->occupancy;
  if (const auto& row = entry->row) {
    json["target"] = row->target;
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
                        {"outcome", kind == Breach::Kind::broken ? "broken" : "unknown"},
                        {"name", entry != nullptr ? Json(entry->title()) : Json()},
                        {"arch", entry != nullptr ? Json(entry->kernel.arch) : Json()},
                        {"detail", detail}});
  }
  return {{"passed", gate->breaches.empty()},
          {"checks", gate->checks},
          {"breaches", breaches},
          {"notes", gate->notes}};
}

// In a SARIF message, brackets make a link and braces a placeholder.
std::string sarif_text(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    result += letter == '[' || letter == ']' || letter == '\\' ? "\\" : "";
    result.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return result;
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/._-").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// The kernel's first surviving call where the binary has lines, and otherwise the input.
Json location_of(const Entry* entry, const std::string& origin) {
  std::string path = entry != nullptr ? entry->source : origin;
  std::int64_t line = 1;
  if (entry != nullptr && entry->kernel.code) {
    const auto& calls = entry->kernel.code->calls;
    const auto call = std::ranges::find_if(calls, [](const Call& candidate) {
      return candidate.kind != CallKind::helper && candidate.file && candidate.line > 0;
    });
    if (call != calls.end()) {
      path = *call->file;
      line = *call->line;
    }
  }
  Json location;
  location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(path);
  location["physicalLocation"]["region"]["startLine"] = line;
  if (entry != nullptr) {
    location["logicalLocations"].push_back(
        {{"fullyQualifiedName", entry->title()}, {"kind", "function"}});
  }
  return location;
}

} // namespace

std::string inspection_json(const Inspection& inspection) {
  auto json = start_result("inspect");
  json["input"] = inspection.inventory.origin;
  json["block_size"] = inspection.launch.block_size;
  json["dynamic_shared_bytes"] = inspection.launch.dynamic_shared_bytes;
  json["gate"] = gate_json(inspection.gate);
  json["functions"] = inspection.inventory.functions;
  return with_rows(json, "kernels", inspection.inventory.entries,
                   [](const Entry& entry) { return entry_json(&entry); });
}

std::string comparison_json(const Comparison& comparison) {
  const auto& diff = comparison.diff;
  auto json = start_result("diff");
  json["old"] = diff.before.origin;
  json["new"] = diff.after.origin;
  json["gate"] = gate_json(comparison.gate);
  return with_rows(json, "changes", diff.pairs, [](const Pair& pair) {
    return Json{{"name", pair.latest().title()},      {"arch", pair.latest().kernel.arch},
                {"status", status_word(pair.status)}, {"times_compared", !why_incomparable(pair)},
                {"old", entry_json(pair.before)},     {"new", entry_json(pair.after)}};
  });
}

std::string comparison_sarif(const Comparison& comparison) {
  const auto& diff = comparison.diff;
  Json driver{{"name", "callcost"},
              {"version", start_result("diff")["callcost"]},
              {"rules", Json::array()}};
  auto results = Json::array();
  const auto add = [&](const std::string& rule, const char* level, const Breach& finding) {
    if (const Json described{{"id", rule}}; std::ranges::count(driver["rules"], described) == 0) {
      driver["rules"].push_back(described);
    }
    const auto prefix = finding.rule.empty() ? "" : finding.rule + ": ";
    results.push_back(
        {{"ruleId", rule},
         {"level", level},
         {"message", {{"text", sarif_text(prefix + describe(finding))}}},
         {"locations", Json::array({location_of(finding.entry, diff.after.origin)})}});
  };
  if (comparison.gate != nullptr) {
    for (const auto& breach : comparison.gate->breaches) {
      add(breach.kind == Breach::Kind::broken ? breach.rule.substr(0, breach.rule.find('>'))
                                              : "unchecked",
          "error", breach);
    }
  }
  for (const auto& pair : diff.pairs) {
    if (pair.status != Pair::Status::unchanged) {
      add(status_word(pair.status), "note",
          {.entry = &pair.latest(), .detail = describe_change(pair)});
    }
  }
  const Json run{{"tool", {{"driver", driver}}}, {"results", results}};
  return to_text(Json{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}});
}

} // namespace callcost
