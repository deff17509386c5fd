#pragma once

// The processor that this runs on, and its compiler.

#include <string>

namespace callcost {

std::string processor_name();

// As in "x86_64".
std::string processor_architecture();

// The compiler that CUDAHOSTCXX names, or g++.
std::string host_compiler();

// As in "g++ 12.2.0".
std::string host_compiler_release();

} // namespace callcost
