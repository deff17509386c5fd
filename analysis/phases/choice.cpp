#include "phases/choice.hpp"

#include "model/error.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

bool could_match_a_platform(const std::string& glob, const std::string& api) {
  const auto wildcard = glob.find_first_of("*?[");
  return glob.starts_with(api + "-") ||
         (wildcard != std::string::npos && api.starts_with(glob.substr(0, wildcard)));
}

bool matches_row(const std::string& pattern, const std::string& workload,
                 const RowChoice::Row& row) {
  const auto slash = pattern.find('/');
  const bool has_workload = slash != std::string::npos;
  if (matches_glob(pattern.substr(0, slash), workload) != has_workload) {
    return !has_workload;
  }
  const auto glob = has_workload ? pattern.substr(slash + 1) : pattern;
  return glob == row.api || matches_glob(glob, row.name) ||
         (row.name == row.api && could_match_a_platform(glob, row.api));
}

} // namespace

RowChoice::RowChoice(std::vector<std::string> patterns, std::vector<std::string> workloads)
    : patterns_(std::move(patterns)), workloads_(std::move(workloads)) {}

bool RowChoice::has(const std::string& workload, const Row& row) const {
  return patterns_.empty() || std::ranges::any_of(patterns_, [&](const auto& pattern) {
           return matches_row(pattern, workload, row);
         });
}

bool RowChoice::has_any_of(const Row& row) const {
  return std::ranges::any_of(workloads_, [&](const auto& workload) { return has(workload, row); });
}

bool RowChoice::matches_any(const std::string& pattern, const Row& row) const {
  return std::ranges::any_of(
      workloads_, [&](const auto& workload) { return matches_row(pattern, workload, row); });
}

void RowChoice::require_matches(const std::vector<Row>& rows) const {
  for (const auto& pattern : patterns_) {
    if (std::ranges::none_of(rows, [&](const Row& row) { return matches_any(pattern, row); })) {
      std::vector<std::string> names;
      std::ranges::transform(rows, std::back_inserter(names), &Row::name);
      throw bad_input(fmt::format("no row matches --only {}", pattern),
                      fmt::format("Choose {}, or a workload: {}.", listed(names, "or"),
                                  listed(workloads_, "or")));
    }
  }
}

} // namespace callcost
