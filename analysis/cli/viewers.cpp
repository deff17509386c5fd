#include "cli/viewers.hpp"

#include "model/error.hpp"
#include "report/audit_document.hpp"
#include "report/calibration_document.hpp"
#include "report/host_document.hpp"
#include "report/phases_document.hpp"
#include "report/run_document.hpp"

#include <fmt/core.h>

#include <map>

namespace callcost {
namespace {

struct Viewer {
  Document (*text)(const SavedResult&);
};

// By the command that saved the result.
const Viewer& viewer_of(const SavedResult& result) {
  static const std::map<std::string, Viewer> all{
      {"run", {[](const auto& saved) { return run_document(parse_run_result(saved), true); }}},
      {"audit",
       {[](const auto& saved) { return audit_document(parse_audit(saved), false, true); }}},
      {"host", {[](const auto& saved) { return host_document(parse_host_result(saved), true); }}},
      {"calibrate",
       {[](const auto& saved) { return calibration_document(parse_calibration(saved), true); }}},
      {"phases", {[](const auto& saved) { return phases_document(parse_phases(saved), true); }}},
  };
  if (!all.contains(result.command)) {
    throw bad_input(
        fmt::format("{} is a result of `callcost {:.40}`, which this release cannot show",
                    result.origin, result.command),
        "Open it with the release that wrote it, or a later one.");
  }
  return all.at(result.command);
}

} // namespace

Document text_of_result(const SavedResult& saved) { return viewer_of(saved).text(saved); }

} // namespace callcost
