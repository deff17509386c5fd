#pragma once

#include "project/build_step.hpp"

namespace callcost {

// All the steps of what the user named as BUILD.
struct Build {
  Steps steps;
  Path folder;
  Path makefile;            // the one that runs the commands, as far as is known
  bool is_database = false; // which holds no link
  bool is_recorded = false;
};

// Sets the target's system, and the files and folders that belong to it.
void find_build_system(const Build& build, Target& target);

} // namespace callcost
