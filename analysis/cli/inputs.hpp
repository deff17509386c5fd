#pragma once

#include "cli/binaries.hpp"
#include "model/error.hpp"

namespace callcost {

// A log, a binary, a folder of binaries or a saved result, known by content. "-" is standard input.
// It may hold no kernel: then `why_empty` is the error to give if no other input has one.
struct Input {
  Inventory inventory;
  std::optional<Error> why_empty;
};

Input read_input(const std::string& path, const WantsCode& wants_code);

} // namespace callcost
