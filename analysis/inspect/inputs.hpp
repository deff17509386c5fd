#pragma once

#include "model/error.hpp"
#include "read/log.hpp"
#include "tools/binaries.hpp"

namespace callcost {

// A log, a binary, a folder of binaries or a saved result, known by content. "-" is standard input.
// It may hold no kernel: then `why_empty` is the error to give if no other input has one.
struct Input {
  Inventory inventory;
  std::optional<Error> why_empty;
};

// Makes an input of a log, without printing the log's warnings.
Input input_from_log(LogReading reading, const std::string& origin);

Input read_input(const std::string& path, const DepthOf& depth_of);

} // namespace callcost
