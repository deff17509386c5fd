#pragma once

// The cubins of a linked program as files that replay can load, and their variables.

#include "model/replay.hpp"
#include "read/cubin.hpp"
#include "system/toolkit.hpp"

namespace callcost {

// A kernel in one of a program's cubins.
struct KernelModule {
  Path cubin;
  std::string arch;
  std::string symbol;
  std::vector<ModuleVariable> variables;
};

// By the kernels' stable names. A template that several units use is in a module of each.
using KernelModules = std::map<std::string, std::vector<KernelModule>>;

// Extracts the cubins that the driver would choose on this GPU into `folder`.
KernelModules modules_of(const Path& program, const Device& device, const Toolkit& toolkit,
                         const Path& folder);

// The variables that may hold a program's state: all but the compiler's and the toolkit's tables.
std::vector<ModuleVariable> variables_of(const Cubin& cubin);

struct VariableMatch {
  std::vector<SymbolCopy> copies;
  // Each side has a variable that the other lacks. They may be one, which the compiler has renamed.
  bool is_doubtful = false;
};

// Finds the program's variable that each of a build's stands for.
VariableMatch match_variables(const std::vector<ModuleVariable>& of_program,
                              const std::vector<ModuleVariable>& of_build);

} // namespace callcost
