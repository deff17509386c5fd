#pragma once

// `tune` is an audit whose builds are found by a search.

#include "audit/audit.hpp"

namespace callcost {

// The nvcc flags of one --try.
struct NamedFlags {
  std::string name;
  std::vector<Flag> flags;
};

struct TuneSettings {
  AuditSettings audit; // its `seconds` are for the whole command
  Goal goal = Goal::time;
  std::vector<NamedFlags> tried_flags;
  Words only;              // patterns of the changes' names
  bool is_inexact = false; // a trial may change the program's results
};

ExitCode run_tune(const TuneSettings& settings, const ResultOutput& output);

} // namespace callcost
