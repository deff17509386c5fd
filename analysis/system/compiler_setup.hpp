#pragma once

// What decides a compiler's output besides its command and its sources.

#include "model/project.hpp"
#include "system/files.hpp"

#include <map>
#include <set>
#include <vector>

namespace callcost {

// The variables from which nvcc takes further flags, each empty if it is not set.
Variables inherited_flags();

// Every variable that nvcc and the host compiler read. Paths are made absolute, since the compilers
// run in another folder.
Variables compiler_environment();

struct CompilerSetup {
  std::set<Path> programs;           // and the files that they load
  std::vector<Path> include_folders; // those that do not exist too
};

// Asks a C++ compiler, or nvcc with -Xcompiler=-v. The path by which a compiler is called says
// little: it may be a link or a wrapper. `scratch` takes any file that the flags make it write.
CompilerSetup ask_compiler(std::vector<std::string> command, const Path& scratch);

} // namespace callcost
