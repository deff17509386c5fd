#pragma once

// What the audit reads in objects and programs.

#include "model/project.hpp"
#include "project/build_runner.hpp"

#include <set>

namespace callcost {

// Those of one architecture, with their code.
std::vector<Kernel> kernels_in(const BuildRunner& build_runner, const Path& binary,
                               const std::string& arch);

// The architectures that the binary has machine code for.
Words architectures_in(const BuildRunner& build_runner, const Path& binary);

// The device symbols through which a relocatable object meets the others.
struct DeviceSymbols {
  bool is_known = false; // an object for LTO has no machine code to read them in
  bool has_kernels = false;
  std::set<std::string> defined;
  std::set<std::string> needed;
  std::set<std::string> variables; // inline ones, of which the link keeps a single copy
};

DeviceSymbols device_symbols_of(const BuildRunner& build_runner, const Path& object);

} // namespace callcost
