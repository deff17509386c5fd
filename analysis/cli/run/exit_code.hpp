#pragma once

#include "model/error.hpp"
#include "model/run_result.hpp"

#include <algorithm>

namespace callcost {

// The rows that shards repeated count too.
inline bool any_row(const RunResult& result, bool (*test)(const Variant&)) {
  return std::ranges::any_of(result.variants, test) ||
         std::ranges::any_of(result.shards, [&](const auto& part) { return any_row(part, test); });
}

inline ExitCode exit_code_of(const RunResult& result) {
  if (result.is_interrupted) {
    return ExitCode::interrupted;
  }
  if (any_row(result, [](const Variant& v) { return v.status == Status::wrong || v.lost_call; })) {
    return ExitCode::check_failed;
  }
  return any_row(result, [](const Variant& v) { return !v.is_sound(); }) ? ExitCode::tool_failed
                                                                         : ExitCode::done;
}

} // namespace callcost
