#include "model/json.hpp"
#include "report/comparison.hpp"
#include "report/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace callcost {
namespace {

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
