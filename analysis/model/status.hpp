#pragma once

#include "model/error.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace callcost {

// The status of a row in any result: a variant, a build, a host boundary or an API.
enum class Status : std::uint8_t {
  failed,      // it did not build, or it faulted or hung
  skipped,     // it does not apply to this project
  unavailable, // this machine lacks what it needs
  wrong,       // it ran, and gave a wrong answer
  built,       // it was read, but neither verified nor timed
  measured,
};

// The statuses as results and tables spell them, in the enum's order.
inline constexpr std::array status_words{"failed", "skipped", "unavailable",
                                         "wrong",  "static",  "measured"};

constexpr const char* format_status(Status status) {
  return status_words.at(static_cast<std::size_t>(status));
}

template <typename Row> ExitCode exit_code_of(const std::vector<Row>& rows, bool is_interrupted) {
  const auto any_is = [&](Status status) {
    return std::ranges::count(rows, status, &Row::status) > 0;
  };
  if (is_interrupted) {
    return ExitCode::interrupted;
  }
  if (any_is(Status::wrong)) {
    return ExitCode::check_failed;
  }
  return any_is(Status::failed) ? ExitCode::tool_failed : ExitCode::done;
}

} // namespace callcost
