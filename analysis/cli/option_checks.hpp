#pragma once

#include "model/error.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {

// The value, or an error that names the option.
template <typename Value> Value within(const char* option, Value value, Value low, Value high) {
  if (!(value >= low && value <= high)) {
    throw bad_input(fmt::format("{} {} is out of range", option, value),
                    fmt::format("It takes {} to {}.", low, high));
  }
  return value;
}

inline void check_choice(const std::string& option, const std::string& value,
                         const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, value) == choices.end()) {
    throw bad_input(fmt::format("there is no {} {}", option, value),
                    fmt::format("Choose {}.", listed(choices, "or")));
  }
}

} // namespace callcost
