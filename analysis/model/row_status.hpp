#pragma once

// How a row of `host` or `phases` fared. Each row fares by itself.

#include "model/error.hpp"

#include <algorithm>
#include <vector>

namespace callcost {

enum class RowStatus { measured, unavailable, wrong, failed };

constexpr const char* spell_status(RowStatus status) {
  switch (status) {
  case RowStatus::measured:
    return "measured";
  case RowStatus::unavailable:
    return "unavailable";
  case RowStatus::wrong:
    return "wrong";
  case RowStatus::failed:
    break;
  }
  return "failed";
}

template <typename Row> ExitCode exit_code_of(const std::vector<Row>& rows, bool is_interrupted) {
  const auto any_is = [&](RowStatus status) {
    return std::ranges::count(rows, status, &Row::status) > 0;
  };
  if (is_interrupted) {
    return ExitCode::interrupted;
  }
  if (any_is(RowStatus::wrong)) {
    return ExitCode::check_failed;
  }
  return any_is(RowStatus::failed) ? ExitCode::tool_failed : ExitCode::done;
}

} // namespace callcost
