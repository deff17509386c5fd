#include "inspect/diff_document.hpp"
#include "inspect/gate_document.hpp"
#include "model/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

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

struct SarifRule {
  std::string_view id;
  std::string_view description;
  std::string_view help;
};

constexpr auto sarif_rules = std::to_array<SarifRule>({
    {"time", "A variant's time rose past the bound, and beyond the noise.",
     "`callcost run --explain` splits an overhead into its causes."},
    {"unchecked", "A rule could not be checked.",
     "The input lacks a final figure, and the message says how to get one. The linked program has "
     "them all."},
    {"changed", "A kernel's figures, machine code or notices changed.",
     "No rule is broken by this alone. `callcost diff --calls` shows the whole change."},
    {"appeared", "A kernel is new, or has a new signature.",
     "No rule bounds a new kernel. `callcost inspect --budget` holds it to absolute limits."},
    {"disappeared", "A kernel is gone, or has a new signature.",
     "Check that it was removed on purpose, and not left out of the build."},
});

Json described(const std::string& id) {
  const auto named = metrics_named(id);
  const auto risen = fmt::format("A kernel's figure for {} rose past the bound.", id);
  const auto rule = named.empty() ? *std::ranges::find(sarif_rules, id, &SarifRule::id)
                                  : SarifRule{id, risen, named.front()->advice};
  return {{"id", id},
          {"shortDescription", {{"text", rule.description}}},
          {"fullDescription", {{"text", fmt::format("{} {}", rule.description, rule.help)}}},
          {"help", {{"text", rule.help}}}};
}

// Code scanning finds a file by its path in the repository, where CI jobs stand.
std::string uri_of(std::string path) {
  const auto relative =
      std::filesystem::path(path).lexically_relative(std::filesystem::current_path());
  if (!relative.empty() && *relative.begin() != "..") {
    path = relative;
  }
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/._-").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// Where the binary has lines, the kernel's first surviving call or else its own beginning.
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
    } else if (const auto& code = *entry->kernel.code; code.file && code.line > 0) {
      path = *code.file;
      line = *code.line;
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

std::string diff_sarif(const DiffReport& report) {
  const auto& diff = report.diff;
  Json driver{{"name", "callcost"},
              {"version", start_result("diff")["callcost"]},
              {"rules", Json::array()}};
  auto results = Json::array();
  std::set<std::string> rule_ids;
  const ShortNames names(names_in(diff));
  const auto add = [&](const std::string& rule, const char* level, const Breach& finding) {
    if (rule_ids.insert(rule).second) {
      driver["rules"].push_back(described(rule));
    }
    const auto prefix = finding.rule.empty() ? "" : finding.rule + ": ";
    results.push_back(
        {{"ruleId", rule},
         {"level", level},
         {"message", {{"text", sarif_text(prefix + describe(finding, names))}}},
         {"locations", Json::array({location_of(finding.entry, diff.after.origin)})}});
  };
  if (report.gate != nullptr) {
    for (const auto& breach : report.gate->breaches) {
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
