#include "cli/viewers.hpp"

#include "audit/document.hpp"
#include "experiment/calibration/document.hpp"
#include "experiment/document.hpp"
#include "host/document.hpp"
#include "inspect/saved_kernels.hpp"
#include "model/error.hpp"
#include "phases/document.hpp"
#include "system/process.hpp"
#include "tune/document.hpp"

#include <fmt/core.h>

#include <map>

namespace callcost {
namespace {

struct Viewer {
  Document (*text)(const SavedResult&);
  Page (*page)(const SavedResult&);
};

// The viewer is chosen by the command that saved the result.
const Viewer& viewer_of(const SavedResult& result) {
  static const std::map<std::string, Viewer> all{
      {"run",
       {[](const auto& saved) { return run_document(parse_run_result(saved), true); },
        [](const auto& saved) { return run_page(parse_run_result(saved)); }}},
      {"audit",
       {[](const auto& saved) { return audit_document(parse_audit(saved), false, true); },
        [](const auto& saved) { return audit_page(parse_audit(saved)); }}},
      {"tune",
       {[](const auto& saved) { return tune_document(parse_audit(saved), false, true); },
        [](const auto& saved) { return tune_page(parse_audit(saved)); }}},
      {"calibrate",
       {[](const auto& saved) { return calibration_document(parse_calibration(saved), true); },
        [](const auto& saved) { return calibration_page(parse_calibration(saved)); }}},
      {"inspect",
       {[](const auto& saved) { return inspection_document(SavedInspection(saved).whole()); },
        [](const auto& saved) { return inspection_page(SavedInspection(saved).whole()); }}},
      {"diff",
       {[](const auto& saved) { return diff_document(SavedDiff(saved).whole()); },
        [](const auto& saved) { return diff_page(SavedDiff(saved).whole()); }}},
      {"host",
       {[](const auto& saved) { return host_document(parse_host_result(saved), true); },
        [](const auto& saved) { return host_page(parse_host_result(saved)); }}},
      {"phases",
       {[](const auto& saved) { return phases_document(parse_phases(saved), true); },
        [](const auto& saved) { return phases_page(parse_phases(saved)); }}},
  };
  if (result.command == "record") {
    throw bad_input(result.origin + " is a recorded build, which has nothing to show yet",
                    "Give it to `callcost audit` or `callcost tune`.");
  }
  if (!all.contains(result.command)) {
    throw bad_input(
        fmt::format("{} is a result of `callcost {:.40}`, which this release cannot show",
                    result.origin, result.command),
        "Open it with the release that wrote it, or a later one.");
  }
  return all.at(result.command);
}

// A merge measures nothing, so to repeat it takes its shards' commands. Empty if they are unknown.
std::string commands_behind(const RunResult& merged) {
  std::string commands;
  std::vector<std::string> joining{"callcost", "merge"};
  for (const auto& part : merged.shards) {
    if (!part.invocation) {
      return "";
    }
    joining.push_back(fmt::format("shard-{}.json", part.shard->index));
    commands += fmt::format("callcost {} --json {}\n", quoted_command(part.invocation->arguments),
                            joining.back());
  }
  return commands + quoted_command(joining);
}

} // namespace

Document text_of_result(const SavedResult& saved) { return viewer_of(saved).text(saved); }

Page page_of_result(const SavedResult& saved) {
  auto page = viewer_of(saved).page(saved);
  if (const auto& invocation = saved.invocation) {
    if (!invocation->arguments.empty() && invocation->arguments[0] == "merge") {
      page.command = commands_behind(parse_run_result(saved));
    } else {
      page.environment.emplace_back("System", invocation->system);
      page.command = "callcost " + quoted_command(invocation->arguments);
    }
  }
  page.environment.emplace_back("callcost", saved.release);
  return page;
}

} // namespace callcost
