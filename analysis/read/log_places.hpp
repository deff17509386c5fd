#pragma once

// What a log reports, with where in the log it stands. A place counts the records before it.

#include "model/kernel.hpp"

namespace callcost {

// One run of ptxas, by the place of its first record.
using Unit = std::int64_t;

struct PlacedKernel {
  std::int64_t place = 0;
  Kernel kernel;
  bool interleaved = false;
  std::optional<Unit> unit;
  OptionalCount frame_bytes;
  bool states_cumulative_stack = false; // which ptxas can do only for a whole program
  bool is_passed_over = false;     // by a link: nothing launches it, or it is a whole program's
  bool is_of_recent_ptxas = false; // one that counts barriers, and so adds up a stack where it can
};

struct PlacedFunction {
  FunctionReport report;
  std::optional<Unit> unit;
  // In a whole program each kernel has its own copies of its callees, whose reports follow its own.
  std::optional<std::int64_t> owner_place;
  bool follows_owner = false; // the oldest toolkits print them inside it, and add nothing up
};

struct PlacedNotice {
  std::int64_t place = 0;
  Notice notice;
  std::string symbol; // empty where it names no function
  std::optional<std::string> arch;
  std::optional<Unit> unit;
  Resources resources; // those that it states
};

} // namespace callcost
