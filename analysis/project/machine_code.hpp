#pragma once

// Reads the kernels and device symbols of objects and programs, through the build runner's cache.

#include "model/project.hpp"
#include "project/build_runner.hpp"
#include "tools/binaries.hpp"

#include <set>

namespace callcost {

// The binary's kernels for one architecture, with their code.
std::vector<Kernel> kernels_in(const BuildRunner& build_runner, const Path& binary,
                               const std::string& arch, Depth depth = Depth::code);

// The bytes of all its machine code for that architecture, without line tables or constants.
std::int64_t code_bytes_in(const BuildRunner& build_runner, const Path& binary,
                           const std::string& arch);

// The architectures that the binary has machine code for.
Words architectures_in(const BuildRunner& build_runner, const Path& binary);

// The device symbols that a relocatable object defines for other objects, or needs from them.
struct DeviceSymbols {
  bool is_known = false; // an object for LTO has no machine code to read them in
  bool has_kernels = false;
  std::set<std::string> defined;
  std::set<std::string> needed;
  std::set<std::string> address_taken; // functions, virtual ones among them
  std::set<std::string> indirect_callers;
  std::set<std::string> variables; // inline variables, of which the link keeps a single copy
};

DeviceSymbols device_symbols_of(const BuildRunner& build_runner, const Path& object);

} // namespace callcost
